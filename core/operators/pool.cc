#include "core/operators/pool.h"

#include <fmt/format.h>

#include <set>

#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

bool HasEmptyWindow(const ConvExtent& extent) {
  return extent.pad_begin >= extent.kernel ||
         (extent.output - 1) * extent.stride - extent.pad_begin >= extent.input;
}

bool IsOneWindow(const ConvExtent& extent) {
  return extent.kernel == extent.input && extent.pad_begin + extent.pad_end == 0;
}

template <class Op>
Operation ValidatePool(Validator& in) {
  Op op;
  ReadCodes(in, op);
  ReadImageSizes(in, op);
  const std::vector<int64_t> window = in.IntList("window", {1, kLargestAttr}, 2);
  op.height.kernel = window[0];
  op.width.kernel = window[1];
  op.height.is_forward = op.width.is_forward = true;
  ReadStridesAndPadding(in, op);
  if (HasEmptyWindow(op.height) || HasEmptyWindow(op.width))
    BadAttr("padding", "leaves a window with no element of x");
  if constexpr (std::is_same_v<Op, AveragePoolOp>)
    op.counts_padding = in.Get<bool>("count_padding", false);
  AddCodesOutput(in, op, op.OutputShape(op.input_channels));
  in.SetChannelAxis(op.out_layout.find('C'));
  in.AddFlag("whole_image", IsOneWindow(op.height) && IsOneWindow(op.width));
  in.AddFlag("channels_last", op.data_layout.back() == 'C' || op.input_channels == 1 ||
                                  op.height.input * op.width.input == 1);
  return op;
}

template <class Op>
Operator PoolRecord(std::string_view name, std::vector<AttrSpec> attrs) {
  attrs.insert(attrs.begin(), {{"window", AttrKind::kIntList, "height, width"},
                               {"strides", AttrKind::kIntList, "height, width"},
                               {"padding", AttrKind::kIntList, "top, left, bottom, right"},
                               {"data_layout", AttrKind::kText}});
  Operator op = CodesRecord(name, ValidatePool<Op>, std::move(attrs));
  op.facts.insert(op.facts.end(), {FactSpec::Flag("whole_image"), FactSpec::Flag("channels_last")});
  op.sample_attrs = {{"window", Shape{1, 1}}};
  op.body_units = {"elements", "channels"};
  return op;
}

std::set<size_t> ReadAxes(Validator& in, int64_t rank) {
  std::set<size_t> axes;
  for (const int64_t axis : in.Get<std::vector<int64_t>>("axes")) {
    if (axis < -rank || axis >= rank)
      BadAttr("axes", fmt::format("{} is not an axis of x, whose rank is {}", axis, rank));
    if (!axes.insert((axis + rank) % rank).second)
      BadAttr("axes", fmt::format("has axis {} twice", (axis + rank) % rank));
  }
  if (axes.empty()) BadAttr("axes", "is empty");
  return axes;
}

Operation ValidateMean(Validator& in) {
  MeanOp op;
  ReadCodes(in, op);
  if (op.x.size() == 0) BadInput("x", "needs positive extents, not " + ShapeText(op.x.shape()));
  const std::set<size_t> axes = ReadAxes(in, std::ssize(op.x.shape()));
  const bool keeps_dims = in.Get<bool>("keep_dims", false);
  op.kept = op.reduced = op.x.shape();
  for (size_t axis = 0; axis < op.x.rank(); ++axis) {
    (axes.contains(axis) ? op.kept : op.reduced)[axis] = 1;
    if (keeps_dims || !axes.contains(axis)) op.shape.push_back(op.kept[axis]);
  }
  AddCodesOutput(in, op, op.shape);
  if (!op.shape.empty()) in.SetChannelAxis(op.shape.size() - 1);
  in.AddFlag("whole_image", op.x.rank() == 4 && axes == std::set<size_t>{1, 2});
  in.AddFlag("keep_dims", keeps_dims);
  return op;
}

}  // namespace

Operator AveragePoolOp::Record() {
  return PoolRecord<AveragePoolOp>("average_pool2d", {{"count_padding", AttrKind::kBool}});
}

Operator MaxPoolOp::Record() { return PoolRecord<MaxPoolOp>("max_pool2d", {}); }

Operator MeanOp::Record() {
  Operator op = CodesRecord("mean", ValidateMean,
                            {{"axes", AttrKind::kIntList}, {"keep_dims", AttrKind::kBool}});
  op.facts.insert(op.facts.end(), {FactSpec::Flag("whole_image"), FactSpec::Flag("keep_dims")});
  op.sample_attrs = {{"axes", Shape{0}}};
  op.body_units = {"elements", "channels"};
  return op;
}

KnobTable TableOf(MeanArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"exact", "the real mean, rounded once"},
        {"codes", "the mean of the stored codes"},
        {"fixed-point", "one multiplier, which holds the division"},
        {"rounded-offset", "the zero point's share is rounded apart"},
        {"float-ratio", "the sum is scaled in float32"},
        {"float-sum", "it sums in float32"},
        {"folded", "the zero points are folded into a float32 bias"},
        {"folded-fused", "the zero points are folded into a bias, with fused multiply-adds"},
        {"float-quotient", "the float32 ratio of the scales is divided by the count"},
        {"codes-reciprocal", "the sum of the stored codes is multiplied by a float32 1 / n"},
        {"float-any-order", "it sums in float32, in any order"},
        {"fixed-point-single", "one multiplier, which holds the division, and one rounding"},
        {"requantized-codes", "each code is requantized, and their mean is truncated"}}},
      Knob(a.rounding),
      KnobOf(a.zero_point),
  }};
}

Knob KnobOf(CodesResult& member) {
  return {"result", member, {{"rescaled"}, {"codes", "it works on the stored codes"}}};
}

std::string_view Conflict(const MeanArithmetic& a) {
  const bool is_sound =
      a.zero_point == ZeroPointStep::kAfter || a.form == MeanArithmetic::Form::kFloatQuotient;
  return is_sound ? "" : R"(this zero_point needs form = "float-quotient")";
}

KnobTable TableOf(MaxArithmetic& a) {
  return {.knobs = {KnobOf(a.result), Knob(a.rounding)},
          // The greatest code is whole already.
          .reset_idle_knobs = [&a] {
            if (a.result == CodesResult::kAsItIs) a.rounding = {};
          }};
}

}  // namespace qverify
