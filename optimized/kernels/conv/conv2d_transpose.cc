#include "optimized/kernels/conv2d_transpose.h"

#include "optimized/kernels/conv/plan.h"
#include "optimized/kernels/conv/validate.h"

namespace qverify::kernels {

namespace conv = internal::conv;

Result<Conv2dTranspose> Conv2dTranspose::Prepare(const ConvParams& params, Target target) {
  if (const Status status = conv::Validate(params); !status.ok()) return status;
  const conv::CenteredWeights weights(params);
  Result<conv::Epilogue> epilogue = conv::ChooseEpilogue(params, weights);
  if (!epilogue.ok()) return epilogue.status();
  return Conv2dTranspose(
      std::make_shared<conv::Plan>(params, weights, *std::move(epilogue), target));
}

bool Conv2dTranspose::HasDotProduct(Target target) {
  return conv::RoutinesFor(target).has_dot_product;
}

size_t Conv2dTranspose::scratch_bytes() const { return conv::ScratchBytes(*plan_); }

Status Conv2dTranspose::Run(ConstView x, MutableView y, std::span<std::byte> scratch) const {
  const conv::Layer& layer = plan_->layer;
  const int64_t inputs =
      layer.batch * layer.rows.input() * layer.columns.input() * layer.input_channels;
  const int64_t outputs =
      layer.batch * layer.rows.output() * layer.columns.output() * layer.output_channels;
  if (!x.Holds(plan_->input_dtype, static_cast<size_t>(inputs))) {
    return Status::Invalid("x does not have the prepared type and size");
  }
  if (!y.Holds(plan_->epilogue.dtype, static_cast<size_t>(outputs))) {
    return Status::Invalid("y does not have the prepared type and size");
  }
  if (scratch.size() < scratch_bytes()) return Status::Invalid("the scratch is too small");
  conv::Run(*plan_, x.bytes.data(), y.bytes.data(), scratch);
  return {};
}

}  // namespace qverify::kernels
