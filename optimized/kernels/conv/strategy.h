// A strategy is one way to put a layer's outputs into the lanes of vectors. All give the same bits.
// Each estimates its cycles from the layer's shape, and the cheapest is packed.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "optimized/kernels/conv/operands.h"
#include "optimized/kernels/conv/scratch.h"
#include "optimized/kernels/conv/setup.h"
#include "optimized/kernels/internal/share.h"

namespace qverify::kernels::internal::conv {

struct Images {
  const std::byte* x = nullptr;
  std::byte* y = nullptr;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // What one thread needs.
  virtual size_t ScratchBytes() const = 0;

  // The number of jobs that a run is cut into. `wanted` is enough to keep every thread busy.
  virtual size_t CountJobs(size_t wanted) const = 0;

  // Does jobs until none is left. No two jobs write the same output.
  virtual void Work(Images images, Scratch scratch, Jobs& jobs) const = 0;
};

struct Proposal {
  std::string_view name;
  double cycles = 0;  // An estimate, for one run.
  Words words{};
  // The strategy keeps a reference to the setup.
  std::function<std::unique_ptr<Strategy>(const Setup&, const CenteredWeights&)> pack;
};

// These give nothing for a layer that they cannot run.
std::optional<Proposal> ProposeChannelLanes(const Setup& setup);
std::optional<Proposal> ProposeFewPixels(const Setup& setup);
std::optional<Proposal> ProposeDepthwise(const Setup& setup);
std::optional<Proposal> ProposeDepthwiseQuads(const Setup& setup);
std::optional<Proposal> ProposePixelLanes(const Setup& setup);

// The estimates that they share, in cycles of a core that starts two vector products in each.
inline constexpr double kProductCycles = 0.5;
inline constexpr double kFinishCycles = 3.5;  // For a vector of sums: its store, and its codes.
// For a 16-byte line, in each round of a transposition.
inline constexpr double kShuffleCycles = 0.5;

}  // namespace qverify::kernels::internal::conv
