#include "optimized/api/fake_quant.h"

#include <cmath>
#include <string>
#include <utility>

#include "optimized/api/internal/engine.h"

namespace qverify::api {
namespace {

Result<Tensor> Compute(std::string op, Tensors inputs, const FakeQuantOptions& options,
                       const Device& device) {
  if (!std::isfinite(options.max - options.min)) return Status::Invalid("max - min must be finite");
  inputs.emplace("min", Tensor::Scalar(options.min));
  inputs.emplace("max", Tensor::Scalar(options.max));
  Attrs attrs = {{"num_bits", options.num_bits}, {"narrow_range", options.narrow_range}};
  return internal::Compute({std::move(op), std::move(attrs), std::move(inputs)},
                           {{"inputs.x", "x must be float32"},
                            {"inputs.gradients", "gradients must be float32, in the shape of x"},
                            {"inputs.min", "min must be below max"},
                            {"attrs.num_bits", "num_bits must be from 2 to 16"}},
                           device);
}

}  // namespace

Result<Tensor> FakeQuantWithMinMaxArgs(const Tensor& x, const FakeQuantOptions& options,
                                       const Device& device) {
  return Compute("fake_quant_min_max", {{"x", x}}, options, device);
}

Result<Tensor> FakeQuantWithMinMaxArgsGradient(const Tensor& gradients, const Tensor& x,
                                               const FakeQuantOptions& options,
                                               const Device& device) {
  return Compute("fake_quant_min_max_grad", {{"gradients", gradients}, {"x", x}}, options, device);
}

}  // namespace qverify::api
