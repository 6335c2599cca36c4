// A whole model as prepared calls, with the memory of all their tensors planned once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "optimized/prepared_call.h"

namespace qverify::optimized {

struct Graph {
  // Its inputs and outputs are places among the values, in the order of the call's buffers.
  struct Step {
    std::string name;
    PreparedCall call;
    std::vector<size_t> inputs;
    std::vector<size_t> outputs;
  };

  // Each as one run should have it. One that no step writes is an input or a constant.
  std::vector<Tensor> values;
  std::vector<Step> steps;
  std::vector<size_t> outputs;
};

class Network {
 public:
  // Keeps a reference to the graph, and to the threads if there are any.
  Network(const Graph& graph, kernels::Threads* threads);

  // For the inputs, the outputs, what lives between them, and the scratch.
  size_t memory_bytes() const { return memory_.size(); }

  // Allocates nothing, unless a step does. Needs a Check() that found no fault. Its threads had
  // better be kept awake.
  void Run() const;

  // Runs it, and compares each step's outputs with the graph's values before the next can overwrite
  // them. Describes the first that fails or differs.
  std::optional<std::string> Check() const;

 private:
  const Graph& graph_;
  std::vector<std::byte> memory_;
  std::vector<Buffers> buffers_;  // For each step.
};

}  // namespace qverify::optimized
