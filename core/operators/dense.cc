#include "core/operators/dense.h"

#include <fmt/format.h>

#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

const Tensor& ReadMatrices(const Validator& in, std::string_view name, IntRange ranks,
                           std::string_view form) {
  const Tensor& tensor = in.CodesInput(name);
  if (!ranks.Contains(static_cast<int64_t>(tensor.rank())) || tensor.size() == 0) {
    BadInput(name, fmt::format("needs the shape {} with positive extents, not {}", form,
                               ShapeText(tensor.shape())));
  }
  return tensor;
}

// `output` lacks its last axis.
void FinishDense(Validator& in, size_t summed_axis, Shape output, DenseOp& op) {
  op.terms = op.x.shape().back();
  if (op.w.shape()[summed_axis] != op.terms) {
    BadInput("w", fmt::format("has shape {}, whose K is {}, but the rows of x have {} elements",
                              ShapeText(op.w.shape()), op.w.shape()[summed_axis], op.terms));
  }
  op.output_channels = op.w.shape()[op.weights_channel_axis];
  output.push_back(op.output_channels);
  FinishWeighted(in, output, output.size() - 1, op);
}

Operation ValidateFullyConnected(Validator& in) {
  FullyConnectedOp op;
  op.x = ReadMatrices(in, "x", {1, kMaxRank}, "[..., K]");
  op.w = ReadMatrices(in, "w", {2, 2}, "[O, K]");
  const Shape leading(op.x.shape().begin(), op.x.shape().end() - 1);
  op.rows = static_cast<int64_t>(ElementCount(leading));
  FinishDense(in, 1, leading, op);
  return op;
}

Operation ValidateMatMul(Validator& in) {
  MatMulOp op;
  op.x = ReadMatrices(in, "x", {2, kMaxRank}, "[..., M, K]");
  op.w = ReadMatrices(in, "w", {2, kMaxRank}, "[..., K, N]");
  op.rows = op.x.shape()[op.x.rank() - 2];
  op.x_batch.assign(op.x.shape().begin(), op.x.shape().end() - 2);
  op.w_batch.assign(op.w.shape().begin(), op.w.shape().end() - 2);
  const std::optional<Shape> batch = Broadcast(op.x_batch, op.w_batch);
  if (!batch) {
    BadInput("w", fmt::format("has the leading axes {}, which do not broadcast with those of x, {}",
                              ShapeText(op.w_batch), ShapeText(op.x_batch)));
  }
  op.batch = *batch;
  op.weights_channel_axis = op.w.rank() - 1;
  Shape output = op.batch;
  output.push_back(op.rows);
  FinishDense(in, op.w.rank() - 2, output, op);
  return op;
}

Operator DenseRecord(std::string_view name, Validation validate) {
  Operator op = WeightedRecord(name, validate);
  op.sample_shape = {1, 1};
  op.multiply_adds = [](const Case& input) {
    return static_cast<int64_t>(ElementCount(input.outputs().front().shape)) *
           PartOf<WeightedOp>(input.operation())->terms;
  };
  return op;
}

}  // namespace

Operator FullyConnectedOp::Record() {
  return DenseRecord("fully_connected", ValidateFullyConnected);
}

Operator MatMulOp::Record() {
  Operator op = DenseRecord("matmul", ValidateMatMul);
  op.usual_profile = "onnxruntime";
  return op;
}

}  // namespace qverify
