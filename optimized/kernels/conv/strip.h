// A strip is one panel applied to a few dozen blocks. It is that short so that its sums are still
// in the first-level cache when they are turned into codes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/panel.h"
#include "optimized/kernels/conv/scratch.h"
#include "optimized/kernels/conv/setup.h"

namespace qverify::kernels::internal::conv {

// A multiple of every tile's blocks, and of kPackedVectors.
inline int64_t MostStripBlocks(const Setup& setup) { return setup.lanes() > 8 ? 48 : 96; }

struct Strip {
  // As in Product.
  const std::byte* staged = nullptr;
  const size_t* sources = nullptr;
  int64_t blocks = 0;
  // [filter][block][lane], with room for the blocks rounded up to kPackedVectors.
  std::byte* codes = nullptr;
  int64_t filter_pitch = 0;  // In bytes.
};

class StripRunner {
 public:
  // Needs an epilogue on which Spread() has been called.
  StripRunner(const Setup& setup, const Epilogue& epilogue, Scratch& scratch);

  // Leaves the codes in the strip.
  void Run(const Panel& panel, const Strip& strip) const;
  // Takes them to their places, by way of the strip only where that is needed.
  void Run(const Panel& panel, const Strip& strip, const Places& places) const;

 private:
  void Sum(const Panel& panel, const Strip& strip) const;
  // Turns the sums into codes in the strip, from that filter on.
  void MakeCodes(const Panel& panel, const Strip& strip, size_t first_filter) const;
  Product ProductOf(const Panel& panel, const Panel::Pass& pass, const Strip& strip) const;
  void AddUpPasses(const Panel& panel, const Strip& strip) const;
  void FinishTotals(const Panel& panel, const Strip& strip) const;

  const Setup& setup_;
  const Epilogue& epilogue_;
  size_t lanes_;
  size_t pitch_;  // From one filter's sums or totals to the next one's.
  int32_t* sums_;
  int64_t* totals_;
};

}  // namespace qverify::kernels::internal::conv
