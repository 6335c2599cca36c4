#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/tensor.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::optimized {

// The memory of one run, at any alignment.
struct Buffers {
  std::vector<kernels::ConstView> inputs;
  std::vector<kernels::MutableView> outputs;  // In the order of Case::outputs().
  std::span<std::byte> scratch;
  kernels::Threads* threads = nullptr;
};

// A kernel that has taken in a case's parameters, and its weights if it has any.
struct BoundKernel {
  std::vector<Tensor> inputs;  // The data that each run reads, x last, as in Buffers::inputs.
  std::function<kernels::Status(const Buffers&)> run;
  size_t scratch_bytes = 0;  // For each thread.
  // If the kernel chose among strategies: the name of this one, and a way to get the others by
  // their rank in cost, from 1.
  std::string_view strategy;
  std::function<kernels::Result<BoundKernel>(size_t rank)> other_strategy;
};

// One case, ready to be run any number of times without allocating.
class PreparedCall {
 public:
  PreparedCall(BoundKernel kernel, std::vector<OutputSpec> outputs);

  // The buffers point into the call's own memory, which a copy would share.
  PreparedCall(PreparedCall&&) = default;
  PreparedCall& operator=(PreparedCall&&) = default;

  // What the caller's buffers must hold.
  const std::vector<Tensor>& inputs() const { return kernel_.inputs; }
  const std::vector<OutputSpec>& outputs() const { return outputs_; }
  size_t scratch_bytes() const { return kernel_.scratch_bytes; }

  std::string_view strategy() const { return kernel_.strategy; }
  // The same case by a strategy that was not chosen, from rank 1 on. Nothing past the last.
  std::optional<PreparedCall> OtherStrategy(size_t rank) const;

  // The call's own buffers, which are aligned to 64 bytes. It makes them only once.
  const Buffers& MakeOwnBuffers();
  // Runs on those.
  kernels::Status Run();
  // Runs on the caller's.
  kernels::Status Run(const Buffers& buffers) const;

  // Copies the outputs of Run(), or of Run(buffers). Throws InputError if an element of a type
  // under 8 bits is outside its range.
  Tensors Outputs() const { return Outputs(own_buffers_); }
  Tensors Outputs(const Buffers& buffers) const;

  // Lays out buffers in memory from `allocate(bytes)`, and copies the inputs there.
  Buffers MakeBuffers(const std::function<std::span<std::byte>(size_t)>& allocate,
                      kernels::Threads* threads = nullptr) const;

 private:
  BoundKernel kernel_;
  std::vector<OutputSpec> outputs_;
  std::vector<std::vector<std::byte>> own_memory_;
  Buffers own_buffers_;
};

}  // namespace qverify::optimized
