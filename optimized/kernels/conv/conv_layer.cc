#include "optimized/kernels/conv/plan.h"
#include "optimized/kernels/conv2d.h"
#include "optimized/kernels/conv2d_transpose.h"

namespace qverify::kernels {
namespace {

namespace conv = internal::conv;

template <class Operator>
Result<Operator> Cheapest(const ConvParams& params, conv::Direction direction, Target target) {
  Result<ConvLayer> layer = conv::Plan::Prepare(params, direction, target, 0);
  if (!layer.ok()) return layer.status();
  return Operator{*std::move(layer)};
}

}  // namespace

Result<Conv2d> Conv2d::Prepare(const ConvParams& params, Target target) {
  return Cheapest<Conv2d>(params, conv::Direction::kForward, target);
}

Result<Conv2dTranspose> Conv2dTranspose::Prepare(const ConvParams& params, Target target) {
  return Cheapest<Conv2dTranspose>(params, conv::Direction::kTransposed, target);
}

bool ConvLayer::HasDotProduct(Target target) {
  return conv::MicrokernelsFor(target).has_dot_product;
}

std::string_view ConvLayer::strategy() const { return plan_->strategy_name(); }

size_t ConvLayer::scratch_bytes() const { return plan_->scratch_bytes(); }

Status ConvLayer::Run(ConstView x, MutableView y, std::span<std::byte> scratch,
                      Threads* threads) const {
  return plan_->Run(x, y, scratch, threads);
}

}  // namespace qverify::kernels
