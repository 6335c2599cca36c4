#include "tools/hosts/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <deque>
#include <iostream>
#include <mutex>
#include <utility>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "core/support/timing.h"
#include "tools/hosts/guarded_buffer.h"
#include "tools/hosts/question.h"
#include "tools/hosts/shared_files.h"
#include "tools/plugin/qverify.h"

namespace qverify::hosts {
namespace {

using Kernel = decltype(&qv_run);
using Place = GuardedBuffer::Place;
using OutputBytes = std::vector<std::byte>;

static_assert(QV_FLOAT32 == static_cast<int>(DType::kFloat32) &&
                  QV_INT8 == static_cast<int>(DType::kInt8) &&
                  QV_INT64 == static_cast<int>(DType::kInt64) &&
                  QV_FLOAT8_E4M3FN == static_cast<int>(DType::kFloat8E4M3Fn) &&
                  QV_FLOAT8_E8M0FNU == static_cast<int>(DType::kFloat8E8M0Fnu) &&
                  QV_FLOAT4_E2M1FN == static_cast<int>(DType::kFloat4E2M1Fn),
              "the plug-in's types are numbered as ours are");

struct Setting {
  Place place;
  std::byte poison;
};

// No result equals all three poisons, so an element that does was never written.
constexpr std::array<Setting, 3> kSettings = {{{Place::kAtStart, std::byte{0xA5}},
                                               {Place::kAtEnd, std::byte{0x5A}},
                                               {Place::kMisaligned, std::byte{0xC3}}}};

Kernel Load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw InputError(dlerror());
  const auto symbol = [&](const char* name) {
    void* found = dlsym(library, name);
    if (found == nullptr)
      throw InputError(path, fmt::format("does not export {}, which qverify.h declares", name));
    return found;
  };
  const int32_t version = reinterpret_cast<decltype(&qv_abi_version)>(symbol("qv_abi_version"))();
  if (version != QV_ABI_VERSION) {
    throw InputError(
        path, fmt::format("is for version {} of qverify.h, but this release loads only version {}",
                          version, QV_ABI_VERSION));
  }
  return reinterpret_cast<Kernel>(symbol("qv_run"));
}

// What qv_scratch() gives out during one call. A kernel may ask from several threads.
class Scratch {
 public:
  explicit Scratch(Setting setting) : setting_(setting) { current = this; }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { current = nullptr; }

  void* Add(size_t bytes) {
    constexpr size_t kMostBytes = size_t{1} << 32;
    constexpr size_t kMostAlignment = 16;
    if (bytes > kMostBytes) return nullptr;
    const std::scoped_lock lock(mutex_);
    const std::string name =
        buffers_.empty() ? "scratch" : fmt::format("scratch {}", buffers_.size() + 1);
    const size_t alignment = size_t{1} << std::countr_zero(bytes | kMostAlignment);
    return buffers_.emplace_back(name, bytes, alignment, setting_.place, setting_.poison)
        .bytes()
        .data();
  }

  const std::deque<GuardedBuffer>& buffers() const { return buffers_; }

  static inline Scratch* current = nullptr;

 private:
  Setting setting_;
  std::mutex mutex_;
  std::deque<GuardedBuffer> buffers_;
};

// One call of the kernel, on buffers of its own.
class Call {
 public:
  Call(const Request& request, const Tensors& inputs, Setting setting)
      : request_(request), setting_(setting) {
    for (const auto& [name, attr] : request.input->data().attrs) {
      const std::vector<int64_t>& ints = ints_.emplace_back(PluginInts(attr));
      attrs_.push_back({name.c_str(), texts_.emplace_back(AttrText(attr)).c_str(), ints.data(),
                        std::ssize(ints), PluginReal(attr)});
    }
    for (const OutputSpec& output : request.input->outputs()) {
      outputs_.push_back(AddBuffer(std::string(output.name), output.dtype, output.shape));
    }
    for (const auto& [name, tensor] : inputs) {
      inputs_.push_back(AddBuffer(name, tensor.dtype(), tensor.shape()));
      std::ranges::copy(tensor.bytes(), buffers_.back().bytes().begin());
      buffers_.back().MakeReadOnly();
    }
  }

  // Its outputs are not yet in the reply.
  Reply Run(Kernel kernel) const {
    const qv_case c = {request_.input->data().op.c_str(),
                       request_.profile.c_str(),
                       attrs_.data(),
                       inputs_.data(),
                       outputs_.data(),
                       static_cast<int32_t>(attrs_.size()),
                       static_cast<int32_t>(inputs_.size()),
                       static_cast<int32_t>(outputs_.size())};
    const char* why = nullptr;
    Scratch scratch(setting_);
    const Stopwatch watch;
    const int32_t status = kernel(&c, &why);
    const double elapsed = watch.seconds();
    for (const auto* buffers : {&buffers_, &scratch.buffers()}) {
      for (const GuardedBuffer& buffer : *buffers) {
        if (std::string damage = buffer.Damage(); !damage.empty())
          return {Reply::Kind::kMemory, {}, std::move(damage)};
      }
    }
    if (status == QV_OK) return {.kind = Reply::Kind::kOutputs, .seconds = elapsed};
    const std::string message = why != nullptr ? why : fmt::format("qv_run returned {}", status);
    return status == QV_UNSUPPORTED ? Reply::Unsupported(message) : Reply::Error(message);
  }

  std::span<std::byte> first_output() const { return buffers_.front().bytes(); }

  OutputBytes Output(size_t output) const {
    return {buffers_[output].bytes().begin(), buffers_[output].bytes().end()};
  }

 private:
  qv_tensor AddBuffer(const std::string& name, DType dtype, const Shape& shape) {
    const size_t count = ElementCount(shape);
    const size_t width = Bytes(dtype);
    const GuardedBuffer& buffer =
        buffers_.emplace_back(name, count * width, width, setting_.place, setting_.poison);
    return {texts_.emplace_back(name).c_str(),  static_cast<int32_t>(dtype),
            static_cast<int32_t>(shape.size()), shape.data(),
            static_cast<int64_t>(count),        buffer.bytes().data()};
  }

  const Request& request_;
  Setting setting_;
  std::deque<GuardedBuffer> buffers_;  // The outputs come first.
  std::deque<std::string> texts_;
  std::deque<std::vector<int64_t>> ints_;
  std::vector<qv_attr> attrs_;
  std::vector<qv_tensor> inputs_;
  std::vector<qv_tensor> outputs_;
};

// The bytes of one output in each setting.
using Runs = std::array<OutputBytes, kSettings.size()>;

std::string Unwritten(const OutputSpec& output, const Runs& runs) {
  const size_t width = Bytes(output.dtype);
  std::vector<size_t> unwritten;
  for (size_t at = 0; at < runs[0].size(); ++at) {
    bool is_poison = true;
    for (size_t run = 0; run < runs.size(); ++run)
      is_poison = is_poison && runs[run][at] == kSettings[run].poison;
    if (is_poison && (unwritten.empty() || unwritten.back() != at / width))
      unwritten.push_back(at / width);
  }
  if (unwritten.empty()) return "";
  return fmt::format("it left elements unwritten: {} of the {} of {}, from index {}",
                     unwritten.size(), runs[0].size() / width, Quoted(output.name),
                     unwritten.front());
}

Reply Answer(const Request& request, Kernel kernel) {
  const std::vector<OutputSpec>& wanted = request.input->outputs();
  const Tensors inputs = PluginInputs(*request.input, request.derived);
  std::vector<Runs> written(wanted.size());
  Reply reply;
  for (size_t run = 0; run < kSettings.size(); ++run) {
    const Call call(request, inputs, kSettings[run]);
    reply = call.Run(kernel);
    if (reply.kind != Reply::Kind::kOutputs) return reply;
    for (size_t i = 0; i < wanted.size(); ++i) written[i][run] = call.Output(i);
  }
  std::vector<Tensors> outputs(kSettings.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Runs& runs = written[i];
    if (std::string fault = Unwritten(wanted[i], runs); !fault.empty())
      return {Reply::Kind::kMemory, {}, std::move(fault)};
    for (size_t run = 0; run < runs.size(); ++run)
      outputs[run].emplace(wanted[i].name, Tensor(wanted[i].dtype, wanted[i].shape, runs[run]));
  }
  reply.outputs = std::move(outputs.front());
  outputs.erase(outputs.begin());
  std::erase(outputs, reply.outputs);
  if (outputs.empty()) return reply;
  std::cerr
      << "qverify: the outputs change with the buffers' alignment, or with what they held before\n";
  reply.other_outputs = std::move(outputs);
  return reply;
}

// A sweep runs each input once. It has poisoned the file, so what stays unwritten shows there.
Reply AnswerIntoFile(const Request& request, Kernel kernel) {
  const Call call(request, PluginInputs(*request.input, request.derived), kSettings.front());
  ReadSharedFile(request.output_file, call.first_output());
  Reply reply = call.Run(kernel);
  WriteSharedFile(request.output_file, call.first_output());
  return reply;
}

Reply AnswerAny(const Request& request, Kernel kernel) {
  if (!request.input) return Reply::Error(request.error);
  try {
    return request.output_file.empty() ? Answer(request, kernel) : AnswerIntoFile(request, kernel);
  } catch (const InputError& error) {
    return Reply::Error(fmt::format("an output is outside its type: {}", error.what()));
  }
}

class LoadedLibrary : public Implementation {
 public:
  explicit LoadedLibrary(const std::string& path) : path_(path), kernel_(Load(path)) {}

  std::string name() const override { return "lib:" + path_; }
  bool is_outside() const override { return true; }

  Reply Run(const Case& input, const Profile& profile) const override {
    const Question question = Pose(input, profile);
    return AnswerAny(
        {.profile = question.profile, .input = Case(question.input), .derived = question.derived},
        kernel_);
  }

 private:
  std::string path_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<Implementation> LoadLibrary(const std::string& path) {
  return std::make_unique<LoadedLibrary>(path);
}

void ServeLibrary(const std::string& path) {
  // Whatever the library prints goes to standard error, where it cannot pass for a reply.
  std::FILE* replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  if (replies == nullptr) throw InputError("cannot write to standard output");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const Kernel kernel = Load(path);
  ReportMemoryFaultsTo(fileno(replies));
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    // Only qverify writes these requests, and its shared files are in a temporary folder.
    const Request request = ParseRequest(line, "/", Derived::kRead);
    fmt::print(replies, "{}\n",
               request.hello ? OfferOfFilesJson(request.id)
                             : ReplyJson(AnswerAny(request, kernel), request.id));
    std::fflush(replies);
  }
}

}  // namespace qverify::hosts

// The programs export this, for a plug-in to find.
void* qv_scratch(const qv_case* /*c*/, size_t bytes) {
  using qverify::hosts::Scratch;
  return Scratch::current == nullptr ? nullptr : Scratch::current->Add(bytes);
}
