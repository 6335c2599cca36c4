#include "optimized/internal/checked_run.h"

#include <algorithm>
#include <string>

#include <thread>
#include "core/input_error.h"
#include "core/support/timing.h"
#include "optimized/internal/fenced_memory.h"

namespace qverify::optimized::internal {
namespace {

// The sizes and the first bytes are enough to vary the layout from case to case.
uint64_t HashOf(const std::vector<Tensor>& inputs) {
  uint64_t hash = 0;
  for (const Tensor& input : inputs) {
    const std::span<const std::byte> bytes = input.bytes();
    hash = hash * 31 + bytes.size();
    for (const std::byte byte : bytes.first(std::min<size_t>(bytes.size(), 64))) {
      hash = hash * 31 + std::to_integer<uint64_t>(byte);
    }
  }
  return hash;
}

bool InputsAreIntact(const PreparedCall& call, const Buffers& buffers) {
  for (size_t i = 0; i < buffers.inputs.size(); ++i) {
    const std::span<const std::byte> copy = buffers.inputs[i].bytes;
    if (!std::equal(copy.begin(), copy.end(), call.inputs()[i].bytes().begin())) return false;
  }
  return true;
}

// An odd number, so that jobs are shared unevenly.
class ThreeThreads final : public kernels::Threads {
 public:
  size_t count() const override { return 3; }
  bool is_awake() const override { return true; }  // So that short runs are shared too.
  void Run(size_t tasks, const Task& task) override {
    std::vector<std::jthread> threads;
    threads.reserve(tasks);
    for (size_t index = 0; index < tasks; ++index) threads.emplace_back(task, index);
  }
};

// A kernel keeps any smaller case on one thread. One with weights does more for each element.
bool MayUseThreads(const PreparedCall& call) {
  const size_t fewest_elements = call.strategy().empty() ? 1 << 14 : 1 << 10;
  return ElementCount(call.outputs().front().shape) + call.inputs().back().size() >=
         fewest_elements;
}

Reply RunInFences(const PreparedCall& call, kernels::Threads* threads = nullptr) {
  FencedMemory memory(HashOf(call.inputs()));
  const Buffers buffers =
      call.MakeBuffers([&](size_t size) { return memory.Allocate(size); }, threads);

  const Stopwatch watch;
  const kernels::Status status = call.Run(buffers);
  const double elapsed = watch.seconds();

  if (!status.ok()) return ReplyOf(status);
  if (!memory.FencesHold()) return Reply::Error("the kernel wrote outside its buffers");
  if (!InputsAreIntact(call, buffers)) return Reply::Error("the kernel changed an input");
  try {
    Reply reply = Reply::Outputs(call.Outputs(buffers));
    reply.seconds = elapsed;
    return reply;
  } catch (const InputError& error) {
    return Reply::Error(std::string("the kernel gave a malformed output: ") + error.what());
  }
}

}  // namespace

Reply ReplyOf(kernels::Status failure) {
  const bool declined = failure.code() == kernels::Status::Code::kUnsupported;
  return (declined ? Reply::Unsupported : Reply::Error)(std::string(failure.message()));
}

Reply CheckedRun(const PreparedCall& call, bool with_other_strategies) {
  Reply reply = RunInFences(call);
  const auto compare = [&](const Reply& second, const std::string& how) {
    if (reply.kind != Reply::Kind::kOutputs) return;
    if (second.kind != Reply::Kind::kOutputs) {
      reply = Reply::Error("with " + how + ", " + second.message);
    } else if (second.outputs != reply.outputs) {
      reply = Reply::Error("with " + how + ", the outputs differ from those of the usual run");
    }
  };
  if (reply.kind != Reply::Kind::kOutputs) return reply;
  ThreeThreads threads;
  if (MayUseThreads(call)) compare(RunInFences(call, &threads), "three threads");
  if (!with_other_strategies) return reply;
  for (size_t rank = 1; const auto other = call.OtherStrategy(rank); ++rank) {
    const std::string name(other->strategy());
    compare(RunInFences(*other), name);
    if (MayUseThreads(call)) compare(RunInFences(*other, &threads), name + " on three threads");
  }
  return reply;
}

}  // namespace qverify::optimized::internal
