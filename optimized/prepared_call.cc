#include "optimized/prepared_call.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace qverify::optimized {

PreparedCall::PreparedCall(BoundKernel kernel, std::vector<OutputSpec> outputs)
    : kernel_(std::move(kernel)), outputs_(std::move(outputs)) {}

std::optional<PreparedCall> PreparedCall::OtherStrategy(size_t rank) const {
  if (!kernel_.other_strategy) return std::nullopt;
  kernels::Result<BoundKernel> other = kernel_.other_strategy(rank);
  if (other.status().code() == kernels::Status::Code::kUnsupported) return std::nullopt;
  if (!other.ok())
    throw std::logic_error("another strategy fails: " + std::string(other.status().message()));
  return PreparedCall(*std::move(other), outputs_);
}

const Buffers& PreparedCall::MakeOwnBuffers() {
  if (own_memory_.empty()) {
    own_buffers_ = MakeBuffers([this](size_t size) {
      constexpr size_t kAlignment = 64;
      const std::span<std::byte> memory = own_memory_.emplace_back(size + kAlignment);
      const size_t misalignment = reinterpret_cast<uintptr_t>(memory.data()) % kAlignment;
      return memory.subspan(kAlignment - misalignment, size);
    });
  }
  return own_buffers_;
}

kernels::Status PreparedCall::Run() { return Run(MakeOwnBuffers()); }

kernels::Status PreparedCall::Run(const Buffers& buffers) const {
  if (buffers.inputs.size() != kernel_.inputs.size() || buffers.outputs.size() != outputs_.size()) {
    return kernels::Status::Invalid("the number of buffers does not fit the case");
  }
  return kernel_.run(buffers);
}

Tensors PreparedCall::Outputs(const Buffers& buffers) const {
  Tensors tensors;
  for (size_t i = 0; i < buffers.outputs.size(); ++i) {
    const OutputSpec& spec = outputs_.at(i);
    const std::span<const std::byte> bytes = buffers.outputs[i].bytes;
    tensors.emplace(spec.name, Tensor(spec.dtype, spec.shape, {bytes.begin(), bytes.end()}));
  }
  return tensors;
}

Buffers PreparedCall::MakeBuffers(const std::function<std::span<std::byte>(size_t)>& allocate,
                                  kernels::Threads* threads) const {
  Buffers buffers = {.threads = threads};
  for (const Tensor& input : kernel_.inputs) {
    const std::span<std::byte> copy = allocate(input.bytes().size());
    std::copy(input.bytes().begin(), input.bytes().end(), copy.begin());
    buffers.inputs.push_back({input.dtype(), copy});
  }
  for (const OutputSpec& spec : outputs_) {
    buffers.outputs.push_back({spec.dtype, allocate(ElementCount(spec.shape) * Bytes(spec.dtype))});
  }
  buffers.scratch = allocate(kernel_.scratch_bytes * (threads == nullptr ? 1 : threads->count()));
  return buffers;
}

}  // namespace qverify::optimized
