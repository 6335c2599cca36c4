// All that Prepare works out, and Run only reads.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "optimized/kernels/conv/strategy.h"
#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels::internal::conv {

class Plan {
 public:
  // Packs the strategy of this rank in cost: 0 is the cheapest, which is what users get. Checks ask
  // for the others too, since no small case would make them the cheapest. Unsupported if there are
  // not so many.
  static Result<ConvLayer> Prepare(const ConvParams& params, Direction direction, Target target,
                                   size_t rank);

  Plan(Setup setup, const CenteredWeights& weights, const Proposal& proposal);
  // The strategy refers to the setup.
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  std::string_view strategy_name() const { return strategy_name_; }
  // What one thread needs, with room to align it.
  size_t scratch_bytes() const { return scratch_bytes_; }

  Status Run(ConstView x, MutableView y, std::span<std::byte> scratch, Threads* threads) const;

 private:
  Setup setup_;
  std::string_view strategy_name_;
  double cycles_;
  std::unique_ptr<Strategy> strategy_;
  size_t scratch_bytes_;
  size_t inputs_;  // The elements of x and of y.
  size_t outputs_;
};

}  // namespace qverify::kernels::internal::conv
