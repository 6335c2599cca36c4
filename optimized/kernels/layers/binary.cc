// Broadcasts the operands a tile at a time, so that the stage sees only plain arrays.
#include "optimized/kernels/binary.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/layers/combination.h"
#include "optimized/kernels/layers/plan.h"

namespace qverify::kernels {
namespace {

// 1 beyond the rank, as in broadcasting.
int64_t ExtentFromEnd(std::span<const int64_t> shape, size_t axis) {
  return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

using namespace internal;

// An operand, as the elements of the output meet it.
class Stretched {
 public:
  // Needs a shape that broadcasts to `whole`.
  Stretched(std::span<const int64_t> own, std::span<const int64_t> whole) {
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      const auto extent = static_cast<size_t>(ExtentFromEnd(whole, axis));
      if (extent == 1) continue;
      const bool repeats = ExtentFromEnd(own, axis) == 1;
      if (axes_.empty() || (axes_.back().pitch == 0) != repeats)
        axes_.push_back({1, repeats ? 0 : elements_});
      axes_.back().extent *= extent;
      if (!repeats) elements_ *= extent;
    }
    if (axes_.empty()) axes_.push_back({1, 1});
  }

  // The codes for `count` outputs from `first` on, with room to read whole granules.
  const std::byte* Read(const std::byte* codes, size_t first, size_t count,
                        std::byte* buffer) const {
    const Axis inner = axes_.front();
    if (axes_.size() == 1 && inner.pitch == 1 && count % kGranule == 0) return codes + first;
    for (size_t done = 0; done < count;) {
      const std::byte* const from = codes + SourceOf(first + done);
      const size_t run = std::min(count - done, inner.extent - (first + done) % inner.extent);
      if (inner.pitch == 0) {
        std::fill_n(buffer + done, run, *from);
      } else {
        std::memcpy(buffer + done, from, run);
      }
      done += run;
    }
    std::fill(buffer + count, buffer + WholeGranules(count), std::byte{0});
    return buffer;
  }

 private:
  struct Axis {
    size_t extent = 1;
    size_t pitch = 0;
  };

  size_t SourceOf(size_t index) const {
    size_t source = 0;
    for (const auto [extent, pitch] : axes_) {
      source += index % extent * pitch;
      index /= extent;
    }
    return source;
  }

  std::vector<Axis> axes_;  // Innermost first. Neighbours that repeat alike are one.
  size_t elements_ = 1;
};

Result<std::vector<int64_t>> OutputShape(const BinaryParams& params) {
  const auto& [a, b] = params.operands;
  const Status status = FirstFailure(
      {CheckParams({a.codes, params.output, params.output_range}), CheckQuantization(b.codes)});
  if (!status.ok()) return status;
  std::vector<int64_t> shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const BinaryParams::Operand& operand : params.operands) {
    auto extent = shape.rbegin();
    for (auto own = operand.shape.rbegin(); own != operand.shape.rend(); ++own, ++extent) {
      if (*extent == 1) *extent = *own;
      if (*own != 1 && *own != *extent) return Status::Invalid("the shapes do not broadcast");
    }
  }
  if (!ElementsOf(shape) || !ElementsOf(a.shape) || !ElementsOf(b.shape)) return kBadShape;
  return shape;
}

// ONNX Runtime's loops hold one operand constant along a row, or else b comes first.
size_t LastRoundedOperand(const BinaryParams& params, std::span<const int64_t> shape) {
  const auto& [a, b] = params.operands;
  size_t inner = 0;
  while (inner < shape.size() && ExtentFromEnd(shape, inner) == 1) ++inner;
  const bool a_varies = ExtentFromEnd(a.shape, inner) > 1;
  return a_varies && (inner == 0 || inner < b.shape.size()) ? 0 : 1;
}

}  // namespace

struct BinaryLayer::Plan {
  std::array<DType, 2> inputs;
  std::array<size_t, 2> input_elements;
  std::array<Stretched, 2> operands;
  PackedCodes output;
  size_t elements;
  Combination how;
  size_t first;  // The operand that `how` takes first.
  const LayerStages& stages;
};

namespace {

Result<BinaryLayer> Planned(const BinaryParams& params, std::span<const int64_t> shape,
                            const Result<Combination>& how, size_t first, Target target) {
  if (!how.ok()) return how.status();
  const auto& [a, b] = params.operands;
  return BinaryLayer(std::make_shared<BinaryLayer::Plan>(
      BinaryLayer::Plan{{a.codes.dtype, b.codes.dtype},
                        {*ElementsOf(a.shape), *ElementsOf(b.shape)},
                        {Stretched(a.shape, shape), Stretched(b.shape, shape)},
                        {params.output.dtype, params.range()},
                        *ElementsOf(shape),
                        *how,
                        first,
                        LayerStagesFor(target)}));
}

Result<BinaryLayer> PlannedSum(const BinaryParams& params, const AddArithmetic& arithmetic,
                               int sign, Target target) {
  const Result<std::vector<int64_t>> shape = OutputShape(params);
  if (!shape.ok()) return shape.status();
  const size_t last =
      arithmetic.form == AddArithmetic::Form::kFused ? LastRoundedOperand(params, *shape) : 0;
  return Planned(params, *shape, SumOf(params, arithmetic, sign, last), last, target);
}

}  // namespace

Result<BinaryLayer> BinaryLayer::PrepareAdd(const BinaryParams& params,
                                            const AddArithmetic& arithmetic, Target target) {
  return PlannedSum(params, arithmetic, 1, target);
}

Result<BinaryLayer> BinaryLayer::PrepareSub(const BinaryParams& params,
                                            const AddArithmetic& arithmetic, Target target) {
  return PlannedSum(params, arithmetic, -1, target);
}

Result<BinaryLayer> BinaryLayer::PrepareMul(const BinaryParams& params,
                                            const MulArithmetic& arithmetic, Target target) {
  const Result<std::vector<int64_t>> shape = OutputShape(params);
  if (!shape.ok()) return shape.status();
  return Planned(params, *shape, ProductOf(params, arithmetic), 0, target);
}

Status BinaryLayer::Run(ConstView a, ConstView b, MutableView y, Threads* threads) const {
  const Plan& plan = *plan_;
  if (!a.Holds(plan.inputs[0], plan.input_elements[0]) ||
      !b.Holds(plan.inputs[1], plan.input_elements[1]))
    return Status::Invalid("an operand does not have the prepared type and size");
  if (!y.Holds(plan.output.dtype, plan.elements))
    return Status::Invalid("y does not have the prepared type and size");
  const size_t tiles = (plan.elements + kTileLanes - 1) / kTileLanes;
  ShareUnits(tiles, plan.elements, threads, [&](size_t /*worker*/, size_t begin, size_t end) {
    std::array<Lanes<std::byte>, 2> buffers;
    Lanes<int32_t> levels;
    for (size_t first = begin * kTileLanes; first < end * kTileLanes; first += kTileLanes) {
      const size_t count = std::min(kTileLanes, plan.elements - first);
      const auto read = [&](size_t k) {
        return plan.operands[k].Read((k == 0 ? a : b).bytes.data(), first, count,
                                     buffers[k].data());
      };
      plan.stages.combine(plan.how, read(plan.first), read(1 - plan.first), WholeGranules(count),
                          levels.data());
      plan.stages.store_codes(levels.data(), plan.how.zero_point, plan.output, count,
                              y.bytes.data() + first);
    }
  });
  return {};
}

}  // namespace qverify::kernels
