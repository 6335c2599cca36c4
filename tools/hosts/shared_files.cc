#include "tools/hosts/shared_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/input_error.h"
#include "core/operator.h"
#include "tools/hosts/files.h"

namespace qverify::hosts {
namespace {

namespace fs = std::filesystem;

// In memory, unless the user has chosen a folder for temporary files.
fs::path PlaceOfSharedFiles() {
  const bool in_memory = std::getenv("TMPDIR") == nullptr && access("/dev/shm", W_OK) == 0;
  return in_memory ? "/dev/shm" : fs::temp_directory_path();
}

struct Folder : TemporaryFolder {
  Folder() : TemporaryFolder(PlaceOfSharedFiles()) {}

  std::string Add(const std::string& name, std::span<const std::byte> bytes) const {
    const std::string file = path() / name;
    std::ofstream(file).close();
    WriteSharedFile(file, bytes);
    return file;
  }
};

// It copies to and from the files by their names, since a program may replace or truncate one.
class FileRepeater final : public Repeater {
 public:
  FileRepeater(Question question, const OutputSpec& output,
               std::function<Reply(const Question&)> ask)
      : question_(std::move(question)),
        op_(OperatorNamed(question_.input.op)),
        ask_(std::move(ask)),
        output_(output),
        x_(DataOf(question_.input).bytes().size()),
        y_(ElementCount(output.shape) * Bytes(output.dtype)) {
    for (const auto& [name, tensor] : question_.input.inputs) {
      if (!op_.InputNamed(name).lies_along_data()) continue;
      question_.input_files[name] = folder_.Add(name, tensor.bytes());
    }
    question_.output_file = folder_.Add(std::string(output.name), y_);
  }

  std::span<std::byte> x() override { return x_; }
  std::span<std::byte> y(size_t /*output*/) override { return y_; }

  std::optional<Reply> Run() override {
    WriteSharedFile(question_.input_files.at(std::string(op_.data_name())), x_);
    WriteSharedFile(question_.output_file, y_);
    Reply reply = ask_(question_);
    if (reply.kind != Reply::Kind::kOutputs) return reply;
    try {
      TakeOutput(reply.outputs);
    } catch (const InputError& error) {
      return Reply{Reply::Kind::kMalformed, {}, error.what()};
    }
    return std::nullopt;
  }

 private:
  // A program may still put it into its reply.
  void TakeOutput(const Tensors& outputs) {
    const auto given = outputs.find(output_.name);
    if (given == outputs.end()) return ReadSharedFile(question_.output_file, y_);
    if (given->second.dtype() != output_.dtype || given->second.shape() != output_.shape) {
      throw InputError(output_.name, "has the wrong type or shape");
    }
    std::ranges::copy(given->second.bytes(), y_.begin());
  }

  Folder folder_;
  Question question_;
  const Operator& op_;
  std::function<Reply(const Question&)> ask_;
  OutputSpec output_;
  std::vector<std::byte> x_;
  std::vector<std::byte> y_;
};

}  // namespace

std::unique_ptr<Repeater> RepeatThroughFiles(Question question, const OutputSpec& output,
                                             std::function<Reply(const Question&)> ask) {
  return std::make_unique<FileRepeater>(std::move(question), output, std::move(ask));
}

void ReadSharedFile(const std::string& path, std::span<std::byte> bytes) {
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  if (file && file.peek() == std::ifstream::traits_type::eof()) return;
  throw InputError("output_file", "must hold " + std::to_string(bytes.size()) + " bytes");
}

void WriteSharedFile(const std::string& path, std::span<const std::byte> bytes) {
  // Without truncating it, which would give its pages back only to ask for them again.
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  file.close();
  if (!file) throw InputError(path, "cannot write: " + std::generic_category().message(errno));
}

}  // namespace qverify::hosts
