#include "optimized/moves.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "optimized/kernels/activation.h"
#include "optimized/kernels/softmax.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized {
namespace {

std::vector<OutputSpec> SpecsOf(const TensorList& outputs) {
  std::vector<OutputSpec> specs;
  for (const Tensor& output : outputs) specs.push_back({"", output.dtype(), output.shape()});
  return specs;
}

// The bytes of all sources are numbered from 1, one after another. For each byte of each output
// this gives the number that it copies, or 0 for a constant. Each probe carries 8 bits of those
// numbers.
struct Origins {
  Origins(const TensorFunction& copy, const TensorList& sources) {
    size_t count = 1;
    for (const Tensor& source : sources) {
      firsts.push_back(count);
      count += source.bytes().size();
    }
    constants = copy(Probe(sources, [](size_t /*number*/) { return 0; }));
    for (const Tensor& output : constants) numbers.emplace_back(output.bytes().size());
    for (int shift = 0; count >> shift != 0; shift += 8) {
      const TensorList outputs =
          copy(Probe(sources, [shift](size_t number) { return number >> shift; }));
      for (size_t k = 0; k < outputs.size(); ++k) {
        for (size_t i = 0; i < numbers[k].size(); ++i)
          numbers[k][i] |= std::to_integer<size_t>(outputs[k].bytes()[i] ^ constants[k].bytes()[i])
                           << shift;
      }
    }
  }

  TensorList Probe(const TensorList& sources, const std::function<size_t(size_t)>& byte_of) const {
    TensorList probes;
    for (const Tensor& source : sources) {
      std::vector<std::byte> bytes(source.bytes().size());
      for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = static_cast<std::byte>(byte_of(firsts[probes.size()] + i));
      probes.emplace_back(source.dtype(), source.shape(), std::move(bytes));
    }
    return probes;
  }

  std::vector<size_t> firsts;  // The number of each source's first byte.
  TensorList constants;        // The outputs for sources of zeros.
  std::vector<std::vector<size_t>> numbers;
};

struct CopiedRun {
  std::optional<size_t> source;  // Or else the constants.
  size_t from = 0;
  size_t output = 0;
  size_t to = 0;
  size_t bytes = 0;
};

std::vector<CopiedRun> RunsOf(const Origins& origins) {
  std::vector<CopiedRun> runs;
  for (size_t output = 0; output < origins.numbers.size(); ++output) {
    for (size_t to = 0; to < origins.numbers[output].size(); ++to) {
      CopiedRun next = {.from = to, .output = output, .to = to, .bytes = 1};
      if (const size_t number = origins.numbers[output][to]; number != 0) {
        const auto first = std::ranges::upper_bound(origins.firsts, number) - 1;
        next.source = first - origins.firsts.begin();
        next.from = number - *first;
      }
      if (to > 0 && runs.back().source == next.source &&
          runs.back().from + runs.back().bytes == next.from) {
        ++runs.back().bytes;
      } else {
        runs.push_back(next);
      }
    }
  }
  return runs;
}

}  // namespace

std::optional<PreparedCall> CopyingCall(const TensorFunction& copy, const TensorList& sources) {
  const Origins origins(copy, sources);
  std::vector<CopiedRun> runs = RunsOf(origins);
  const bool is_alias = sources.size() == 1 && origins.constants.size() == 1 && runs.size() == 1 &&
                        runs[0].source && runs[0].bytes == sources[0].bytes().size();
  if (is_alias) return std::nullopt;
  const auto run = [runs = std::move(runs), constants = origins.constants](const Buffers& buffers) {
    for (const auto& [source, from, output, to, bytes] : runs)
      std::memcpy(&buffers.outputs[output].bytes[to],
                  &(source ? buffers.inputs[*source].bytes : constants[output].bytes())[from],
                  bytes);
    return kernels::Status();
  };
  return PreparedCall({sources, run}, SpecsOf(origins.constants));
}

PreparedCall LookupCall(const Tensor& x, const Tensor& table, kernels::Target target) {
  std::array<uint8_t, 256> entries{};
  std::memcpy(entries.data(), table.bytes().data(), entries.size());
  return {*internal::BindLayer(
              x, kernels::PrepareLookup(x.dtype(), table.dtype(), x.size(), entries, target)),
          {{"", table.dtype(), x.shape()}}};
}

std::optional<PreparedCall> ExtremeCall(const Motion& motion, const Tensor& x, const Tensor& places,
                                        kernels::Target target) {
  const bool is_innermost =
      x.rank() > 0 && (motion.axis == -1 || motion.axis + 1 == std::ssize(x.shape()));
  if (!is_innermost || motion.is_least || motion.takes_last) return std::nullopt;
  internal::Binding binding = internal::BindLayer(
      x,
      kernels::PrepareArgMax(x.dtype(), places.dtype(), places.size(), x.shape().back(), target));
  if (!binding.ok()) return std::nullopt;
  return PreparedCall(*std::move(binding), SpecsOf({places}));
}

PreparedCall UnplannedCall(TensorFunction function, const TensorList& inputs,
                           const TensorList& outputs) {
  const auto run = [function = std::move(function), inputs](const Buffers& buffers) {
    TensorList given;
    for (const auto& [dtype, bytes] : buffers.inputs)
      given.emplace_back(dtype, inputs[given.size()].shape(),
                         std::vector(bytes.begin(), bytes.end()));
    const TensorList results = function(given);
    for (size_t k = 0; k < results.size(); ++k) {
      if (!buffers.outputs[k].Holds(results[k].dtype(), results[k].size()))
        return kernels::Status::Invalid("the size of an output has changed");
      std::ranges::copy(results[k].bytes(), buffers.outputs[k].bytes.begin());
    }
    return kernels::Status();
  };
  return {{inputs, run}, SpecsOf(outputs)};
}

}  // namespace qverify::optimized
