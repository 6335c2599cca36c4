#include "optimized/kernels/choose_qparams.h"

#include <cstring>

#include "optimized/operators/bind.h"

namespace qverify::optimized::internal {
namespace {

float FloatAt(kernels::ConstView view, size_t index) {
  float value = 0;
  std::memcpy(&value, view.bytes.data() + index * sizeof(value), sizeof(value));
  return value;
}

template <class T>
void Store(T value, kernels::MutableView view, size_t index) {
  std::memcpy(view.bytes.data() + index * sizeof(value), &value, sizeof(value));
}

kernels::Status ChooseEach(const kernels::QParamsSpec& spec, size_t count, const Buffers& buffers) {
  const auto& in = buffers.inputs;
  const auto& out = buffers.outputs;
  if (!in[0].Holds(DType::kFloat32, count) || !in[1].Holds(DType::kFloat32, count) ||
      !out[0].Holds(DType::kFloat32, count) || !out[1].Holds(DType::kInt32, count)) {
    return kernels::Status::Invalid("a buffer has the wrong type or size");
  }
  for (size_t i = 0; i < count; ++i) {
    // The spec is valid, so a failure means that this element alone is undefined.
    const auto chosen = kernels::ChooseQParams(FloatAt(in[0], i), FloatAt(in[1], i), spec);
    const kernels::QParams qparams = chosen.ok() ? *chosen : kernels::QParams{};
    Store(qparams.scale, out[0], i);
    Store(qparams.zero_point, out[1], i);
  }
  return {};
}

Tensor InFloat32(const Tensor& tensor) {
  return Tensor::OfFloats(DType::kFloat32, tensor.shape(), tensor.Floats());
}

}  // namespace

Binding Bind(const ChooseQParamsOp& op, const QParamsArithmetic& arithmetic,
             kernels::Target /*target*/) {
  const kernels::QParamsSpec spec = {op.codes.dtype, op.codes.range, arithmetic};
  const auto run = [spec, count = op.min.size()](const Buffers& buffers) {
    return ChooseEach(spec, count, buffers);
  };
  return BoundKernel{{InFloat32(op.min), InFloat32(op.max)}, run};
}

}  // namespace qverify::optimized::internal
