#include "core/formats/model/dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

namespace fs = std::filesystem;

// File names cannot hold every character, and each tool replaces them in its own way. So this keeps
// the letters and digits, and one underscore for each run of anything else between them.
std::string Simplified(std::string_view name) {
  std::string simple;
  for (const char letter : Lowercase(name)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80 || std::isalnum(byte) != 0) {
      simple += letter;
    } else if (!simple.empty() && simple.back() != '_') {
      simple += '_';
    }
  }
  if (simple.ends_with('_')) simple.pop_back();
  return simple;
}

// "007_conv_out" gives "conv_out".
std::string WithoutNumber(const std::string& simple) {
  const size_t digits = simple.find_first_not_of("0123456789");
  const bool has_number = digits != 0 && digits != std::string::npos && simple[digits] == '_';
  return has_number ? simple.substr(digits + 1) : "";
}

// "tensor_007" and "7" give "7".
std::string IndexIn(std::string simple) {
  for (const std::string_view prefix : {"tensor_", "tensor", "t"}) {
    if (simple.starts_with(prefix)) simple.erase(0, prefix.size());
  }
  while (simple.size() > 1 && simple.front() == '0') simple.erase(0, 1);
  return simple;
}

// The tensors that an array's name may stand for.
class Names {
 public:
  explicit Names(const Model& model) {
    for (const ModelTensor& tensor : model.inputs) Add(tensor);
    for (const ModelTensor& tensor : model.outputs) Add(tensor);
    for (const Layer& layer : model.layers) {
      if (layer.real_output) Add(*layer.real_output);
      for (const ModelTensor& tensor : layer.inputs) Add(tensor);
      for (const ModelTensor& tensor : layer.outputs) Add(tensor);
    }
  }

  // By the strictest rule that finds any.
  std::set<std::string> Find(const std::string& key) const {
    const std::string simple = Simplified(key);
    if (exact_.contains(key)) return {key};
    for (const std::string& name : {simple, WithoutNumber(simple)}) {
      if (!name.empty() && simplified_.contains(name)) return simplified_.at(name);
    }
    const auto numbered = numbered_.find(IndexIn(simple));
    return numbered == numbered_.end() ? std::set<std::string>() : std::set{numbered->second};
  }

 private:
  void Add(const ModelTensor& tensor) {
    exact_.insert(tensor.name);
    simplified_[Simplified(tensor.name)].insert(tensor.name);
    if (tensor.index) numbered_[std::to_string(*tensor.index)] = tensor.name;
  }

  std::set<std::string> exact_;
  std::map<std::string, std::set<std::string>> simplified_;
  std::map<std::string, std::string> numbered_;
};

std::vector<fs::path> ArrayFilesIn(const fs::path& folder) {
  const std::set<std::string> suffixes = {".npy", ".npz", ".raw", ".bin", ".dat"};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    // macOS adds a file "._NAME" beside each that it copies.
    if (entry.is_directory() || entry.path().filename().string().starts_with("._")) continue;
    if (suffixes.contains(Lowercase(entry.path().extension().string())))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// `keys` are the array's names, the most telling first.
void Match(const ArrayFile& array, const std::vector<std::string>& keys, const Names& names,
           Dump& dump) {
  for (const std::string& key : keys) {
    const std::set<std::string> tensors = names.Find(key);
    if (tensors.empty()) continue;
    if (tensors.size() > 1) {
      throw InputError(
          array.where(),
          fmt::format("could be {} or {}; save it under its exact name, in an .npz file",
                      Quoted(*tensors.begin()), Quoted(*tensors.rbegin())));
    }
    const auto [entry, is_new] = dump.arrays.emplace(*tensors.begin(), array);
    if (is_new) return;
    throw InputError(fmt::format("{} and {} both stand for the tensor {}", entry->second.where(),
                                 array.where(), Quoted(entry->first)));
  }
  dump.unmatched.push_back(array.where());
}

[[noreturn]] void NothingMatches(const Dump& dump, const Model& model) {
  if (dump.unmatched.empty())
    throw InputError(dump.name,
                     "holds no .npy, .npz, .raw, .bin or .dat file; text files are not read");
  const std::string example =
      model.inputs.empty() ? "" : ", such as " + Quoted(model.inputs.front().name);
  throw InputError(dump.name,
                   fmt::format("no array, such as {}, is named after a tensor of the model{}",
                               Quoted(dump.unmatched.front()), example));
}

}  // namespace

Dump MatchArrays(const fs::path& path, const Model& model) {
  const Names names(model);
  const bool is_folder = fs::is_directory(path);
  Dump dump = {path.string()};
  for (const fs::path& file : is_folder ? ArrayFilesIn(path) : std::vector{path}) {
    const fs::path relative = is_folder ? file.lexically_relative(path) : file.filename();
    const std::vector<ArrayFile> arrays = ArrayFile::In(file);
    for (const ArrayFile& array : arrays) {
      std::vector<std::string> keys;
      if (!array.member().empty()) keys.push_back(array.member());
      // A slash in a tensor's name may have become a subfolder.
      if (arrays.size() == 1) {
        keys.push_back(fs::path(relative).replace_extension().string());
        keys.push_back(file.stem().string());
      }
      Match(array, keys, names, dump);
    }
  }
  return dump;
}

Dump OpenDump(const fs::path& path, const Model& model) {
  Dump dump = MatchArrays(path, model);
  if (dump.arrays.empty()) NothingMatches(dump, model);
  return dump;
}

}  // namespace qverify
