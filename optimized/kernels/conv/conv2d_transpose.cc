#include "optimized/kernels/conv2d_transpose.h"

#include "optimized/kernels/conv/plan.h"

namespace qverify::kernels {

namespace conv = internal::conv;

Result<Conv2dTranspose> Conv2dTranspose::Prepare(const ConvParams& params, Target target) {
  return conv::Plan::Prepare(params, target, 0);
}

bool Conv2dTranspose::HasDotProduct(Target target) {
  return conv::MicrokernelsFor(target).has_dot_product;
}

std::string_view Conv2dTranspose::strategy() const { return plan_->strategy_name(); }

size_t Conv2dTranspose::scratch_bytes() const { return plan_->scratch_bytes(); }

Status Conv2dTranspose::Run(ConstView x, MutableView y, std::span<std::byte> scratch,
                            Threads* threads) const {
  return plan_->Run(x, y, scratch, threads);
}

}  // namespace qverify::kernels
