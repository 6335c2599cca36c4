#include "tools/peers/programs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/formats/model/npz_writer.h"
#include "core/formats/npy_writer.h"
#include "core/formats/wire.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/hosts/files.h"
#include "tools/hosts/process.h"
#include "tools/peers/scripts.h"

namespace qverify::peers {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

const std::vector<std::string_view> kNames = {"onednn",
                                              "xnnpack",
                                              "litert",
                                              "litert-reference",
                                              "pytorch",
                                              "onnxruntime",
                                              "onnxruntime-same-signs",
                                              "tensorflow",
                                              "torchao",
                                              "ml_dtypes",
                                              "ggml"};
constexpr double kMostSeconds = 60;
constexpr size_t kLongestReply = 1 << 20;

// Where the peers run, and find their scripts and each case's tensors.
class Folder : public hosts::TemporaryFolder {
 public:
  Folder() {
    for (const EmbeddedFile& script : Scripts()) Write(script.name, script.text);
  }

  void Write(const fs::path& name, std::string_view bytes) const {
    hosts::WriteFile(path() / name, bytes);
  }

  // Empty unless the file holds a tensor like `spec`.
  std::optional<Tensor> Read(const std::string& name, const OutputSpec& spec) const {
    std::vector<std::byte> bytes(ElementCount(spec.shape) * Bytes(spec.dtype));
    std::ifstream file(path() / name, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) return std::nullopt;
    return Tensor(spec.dtype, spec.shape, std::move(bytes));
  }
};

class Program final : public bench::Peer {
 public:
  // Throws InputError if it does not start.
  Program(std::string_view name, std::vector<std::string> command, std::shared_ptr<Folder> folder)
      : name_(name), command_(std::move(command)), folder_(std::move(folder)) {
    Launch();
  }

  std::string name() const override { return name_; }
  bool is_interpreted() const override { return greeting_.value("interpreted", false); }
  std::string version() const { return greeting_.value("version", name_); }

  Prepared Prepare(const Case& input, std::string_view slot) override {
    if (!process_) Launch();
    const std::string id = json(slot).dump();
    for (const auto& [name, tensor] : input.data().inputs) {
      folder_->Write(name + ".npy", NpyBytes(tensor));
    }
    return Asked(id, RequestJson({.id = id, .input = input.data(), .npy_folder = "."}),
                 input.outputs().front());
  }

  Prepared PrepareModel(const std::string& path, const Tensors& inputs, const OutputSpec& output,
                        size_t threads) override {
    if (!process_) Launch();
    WriteNpz(folder_->path() / "inputs.npz", inputs);
    const json request = {{"id", fmt::format("model on {}", threads)},
                          {"op", "model"},
                          {"model", fs::absolute(path)},
                          {"threads", threads}};
    return Asked(request["id"].dump(), request.dump(), output);
  }

 private:
  Prepared Asked(const std::string& id, const std::string& request, const OutputSpec& output) {
    const json reply = Ask(request);
    const auto time = [this, id](int64_t calls) {
      return Ask(fmt::format(R"({{"op": "time", "id": {}, "calls": {}}})", id, calls))
          .value("seconds", 0.0);
    };
    Prepared prepared = {.time = time,
                         .variant = reply.value("variant", ""),
                         .is_wrong = reply.value("wrong", false)};
    if (reply.contains("output")) {
      prepared.output = folder_->Read(reply.value("output", ""), output);
    }
    return prepared;
  }

  void Launch() {
    process_.emplace(command_, folder_->path());
    greeting_ = Ask(GreetingJson("0"));
  }

  json Ask(const std::string& request) {
    const auto [event, line] = process_->Exchange(request, kMostSeconds, kLongestReply);
    if (event != hosts::Process::Event::kReply) {
      const bool ended = event == hosts::Process::Event::kEnded;
      const std::string fate = ended ? process_->HowItEnded() : "did not answer";
      process_.reset();
      throw InputError("it " + fate);
    }
    const json reply = json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!reply.is_object()) throw InputError("it answered " + Quoted(line));
    if (reply.contains("unsupported")) throw InputError(reply.value("unsupported", ""));
    return reply;
  }

  std::string name_;
  std::vector<std::string> command_;
  std::shared_ptr<Folder> folder_;
  std::optional<hosts::Process> process_;
  json greeting_;
};

std::vector<std::string> CommandOf(std::string_view name, const Selection& selection) {
  if (name == "onednn") {
    const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("qverify_onednn");
    if (!fs::exists(program)) throw InputError("qverify was built without oneDNN");
    return {"env", "OMP_NUM_THREADS=1", program, selection.target};
  }
  const bool is_path = selection.python.find('/') != std::string::npos;
  return {is_path ? fs::absolute(selection.python).string() : selection.python, "-B", "serve.py",
          std::string(name)};
}

bool IsChosen(std::string_view name, const Selection& selection) {
  if (!selection.names.empty()) return std::ranges::count(selection.names, name) > 0;
  return std::ranges::count(selection.usual, name) > 0 &&
         (name == "onednn" || selection.target.empty());
}

}  // namespace

Started Start(const Selection& selection) {
  for (const std::string& name : selection.names) {
    if (std::ranges::count(kNames, name) == 0)
      throw InputError(UnknownChoice("peer", name, kNames));
  }
  const auto folder = std::make_shared<Folder>();
  Started started;
  std::vector<std::string> versions;
  for (const std::string_view name : kNames) {
    if (!IsChosen(name, selection)) continue;
    try {
      auto program = std::make_unique<Program>(name, CommandOf(name, selection), folder);
      versions.push_back(fmt::format("{} is {}", name, program->version()));
      started.peers.push_back(std::move(program));
    } catch (const InputError& error) {
      const std::string note = fmt::format("{} is absent: {}", name, error.what());
      if (!selection.names.empty()) throw InputError(note);
      started.notes.push_back(note);
    }
  }
  if (versions.empty()) throw InputError(fmt::format("{}", fmt::join(started.notes, "; ")));
  started.notes.insert(started.notes.begin(), fmt::format("{}.", fmt::join(versions, "; ")));
  return started;
}

}  // namespace qverify::peers
