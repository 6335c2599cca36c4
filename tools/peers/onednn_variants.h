// The ways in which oneDNN can compute a benchmark's case.
#pragma once

#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "bench/buffer.h"
#include "core/case.h"

namespace qverify::peers {

// A primitive with its weights packed and its buffers made.
struct Variant {
  void Run() const;

  std::string name;
  dnnl::primitive primitive;
  std::unordered_map<int, dnnl::memory> arguments;
  std::vector<bench::Buffer> buffers;
  bool is_same = true;  // Otherwise it only does as much work as the case.
};

// Offers them one at a time, since each holds a copy of the data.
void ForEachVariant(const Case& input, const std::function<void(Variant)>& offer);

}  // namespace qverify::peers
