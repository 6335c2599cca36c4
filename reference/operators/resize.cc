#include "reference/operators/resize.h"

#include <algorithm>

#include "reference/operators/integer_functions.h"
#include "reference/operators/on_codes.h"

namespace qverify::reference {
namespace {

using A = ResizeArithmetic;

class Resize : public OnCodes {
 public:
  Resize(const ResizeOp& op, const A& arithmetic)
      : OnCodes(op),
        op_(op),
        arithmetic_(arithmetic),
        steps_(StepsOf(op.x.shape(), op.data_layout, "NCHW")) {}

  std::string_view Refusal() const override { return RefusalOf(arithmetic_.result); }

  std::optional<Real> PlaceAlong(const ConvExtent& extent, int64_t i) const {
    Steps steps;
    const Real place = NotePosition("", extent, i, arithmetic_, steps);
    return has_positive_scales() && steps.broken_condition().empty() ? std::optional(place)
                                                                     : std::nullopt;
  }

 private:
  // The distance between two outputs, as inputs over outputs.
  std::pair<int64_t, int64_t> StepOfAxis(const ConvExtent& extent) const {
    const int64_t less = op_.aligns_corners && extent.output > 1 ? 1 : 0;
    return {extent.input - less, extent.output - less};
  }

  Real NearestPosition(const ConvExtent& extent, int64_t i, A::Nearest form) const {
    const auto [inputs, outputs] = StepOfAxis(extent);
    if (form == A::Nearest::kStepQ16 && !op_.aligns_corners && !op_.has_half_pixels)
      return (i * ((inputs << 16) / outputs + 1)) >> 16;
    const Real place = i + (op_.has_half_pixels ? Real::PowerOfTwo(-1) : 0);
    const Real p = form == A::Nearest::kExact ? place * inputs / outputs
                                              : F32(F32(place) * F32(F32(inputs) / F32(outputs)));
    return Round(p, op_.aligns_corners ? Mode::kAway : Mode::kFloor);
  }

  Real BilinearPosition(const ConvExtent& extent, int64_t i, A::Bilinear form) const {
    const auto [inputs, outputs] = StepOfAxis(extent);
    if (form == A::Bilinear::kStepQ10) {
      const int64_t step = (1024 * inputs + outputs / 2) / outputs;
      return Real(i * step + (op_.has_half_pixels ? step / 2 - 512 : 0)).Scaled(-10);
    }
    const auto rounded = [form](const Real& x) { return form == A::Bilinear::kExact ? x : F32(x); };
    const Real step = rounded(rounded(inputs) / rounded(outputs));
    const Real half = Real::PowerOfTwo(-1);
    if (form >= A::Bilinear::kFloat32)
      return op_.has_half_pixels ? F32(F32(F32(F32(i) + half) * step) - half) : F32(F32(i) * step);
    Real p = rounded(rounded(rounded(i) * step) +
                     (op_.has_half_pixels ? rounded((step - 1).Scaled(-1)) : 0));
    return form == A::Bilinear::kExact
               ? p
               : Floor(p) + Round((p - Floor(p)).Scaled(11), Mode::kEven).Scaled(-11);
  }

  // Where output `i` lies among the inputs, before that is limited to the image.
  Real Position(const ConvExtent& extent, int64_t i, const A& forms) const {
    return op_.is_bilinear ? BilinearPosition(extent, i, forms.bilinear)
                           : NearestPosition(extent, i, forms.nearest);
  }

  Real NotePosition(std::string_view name, const ConvExtent& extent, int64_t i, const A& forms,
                    Steps& steps) const {
    constexpr std::array<std::string_view, 5> kOfBilinear = {
        "exactly", "from a step I / O of 10 fraction bits",
        "in float32, and then with 11 fraction bits", "in float32", "in float32"};
    constexpr std::array<std::string_view, 3> kOfNearest = {
        "exactly", "in float32",
        "in float32, or with neither flag by a step of floor(I * 2^16 / O) + 1"};
    const Real p = Position(extent, i, forms);
    if (op_.is_bilinear && forms.bilinear == A::Bilinear::kStepQ10)
      steps.Require(p < extent.input && extent.input < (1 << 20),
                    "the position has not drifted past the last input, and I < 2^20");
    if (op_.is_bilinear && forms.bilinear >= A::Bilinear::kFloat32)
      steps.Require(p < extent.input, "the position lies before the end of the input");
    if (!op_.is_bilinear && forms.nearest == A::Nearest::kStepQ16)
      steps.Require(
          op_.aligns_corners || op_.has_half_pixels || (extent.input < (1 << 15) && p < (1 << 15)),
          "positions stay below 2^15");
    return steps.Note(name, Clamp(p, 0, extent.input - 1),
                      op_.is_bilinear ? "i * I / O, or (i + 1/2) * I / O - 1/2, {}"
                                      : "the input at i * I / O, or at (i + 1/2) * I / O, {}",
                      op_.is_bilinear ? kOfBilinear[static_cast<size_t>(forms.bilinear)]
                                      : kOfNearest[static_cast<size_t>(forms.nearest)]);
  }

  // The two inputs around a position, and their weights. At an end both are the same input.
  std::array<std::pair<int64_t, Real>, 2> Neighbours(const ConvExtent& extent, int64_t i) const {
    const Real p = Position(extent, i, arithmetic_);
    const int64_t below = ToInt(Clamp(Floor(p), 0, extent.input - 1));
    const Real weight = F32(p - below);
    return {{{below, F32(1 - weight)}, {ToInt(Clamp(-Floor(-p), 0, extent.input - 1)), weight}}};
  }

  Real FloatBlend(const std::array<int64_t, 4>& at, Steps& steps) const {
    const bool has_one_weight = arithmetic_.bilinear == A::Bilinear::kFloat32Weights;
    const auto rows = Neighbours(op_.height, at[2]);
    const auto columns = Neighbours(op_.width, at[3]);
    Real sum;
    for (size_t corner = 0; corner < 4; ++corner) {
      const auto& [h, of_row] = rows[has_one_weight ? corner / 2 : corner % 2];
      const auto& [w, of_column] = columns[has_one_weight ? corner % 2 : corner / 2];
      const Real code =
          ValueAt(op_.x, at[0] * steps_[0] + at[1] * steps_[1] + h * steps_[2] + w * steps_[3]);
      sum = F32(sum + F32(has_one_weight ? code * F32(of_row * of_column)
                                         : F32(code * of_row) * of_column));
    }
    const Real half = Real::PowerOfTwo(-1);
    return steps.Note("c", F32(sum + half) - half,
                      "f32(S + 1/2) - 1/2, where S is the float32 sum of {}",
                      has_one_weight ? "f32(code * f32(wh * ww)), by rows"
                                     : "f32(f32(code * wh) * ww), by columns");
  }

  // The stored codes around the output's position, weighted by their nearness.
  Real Blend(size_t index, const A& forms, Steps& steps) const {
    const std::array<int64_t, 4> at = op_.PlaceOf(index, op_.input_channels);
    const Real row = NotePosition("row", op_.height, at[2], forms, steps);
    const Real column = NotePosition("column", op_.width, at[3], forms, steps);
    if (op_.is_bilinear && forms.bilinear >= A::Bilinear::kFloat32) return FloatBlend(at, steps);
    const auto between = [](const Real& p, const auto& value_at) -> Real {
      const Real below = Floor(p);
      Real first = value_at(ToInt(below));
      return p == below ? first : first + (p - below) * (value_at(ToInt(below) + 1) - first);
    };
    const Real c = between(row, [&](int64_t h) {
      return between(column, [&](int64_t w) {
        return ValueAt(op_.x,
                       at[0] * steps_[0] + at[1] * steps_[1] + h * steps_[2] + w * steps_[3]);
      });
    });
    return steps.Note("c", c, "the codes around that place, weighted by their nearness");
  }

  ElementValue Code(size_t index, Steps& steps) override {
    return CodeOfCodes(Blend(index, arithmetic_, steps), arithmetic_.result, arithmetic_.rounding,
                       steps);
  }

  Real RealSteps(size_t index) override {
    Steps unused;
    return (Blend(index, A(), unused) - zi()) * si() / so();
  }

  // A position that is off by d moves a result by at most min(d, 1) times the range of the codes.
  std::optional<Real> Bound() override {
    Real drift;
    for (const ConvExtent* extent : {&op_.height, &op_.width}) {
      Real worst;
      for (int64_t i = 0; i < extent->output; ++i) {
        const auto position = [&](const A& forms) {
          return Clamp(Position(*extent, i, forms), 0, extent->input - 1);
        };
        worst = AtLeast(worst, Abs(position(arithmetic_) - position(A())));
      }
      drift = drift + worst;
    }
    const IntRange all = RangeOf(op_.x.dtype());
    const bool is_in_floats = op_.is_bilinear && arithmetic_.bilinear >= A::Bilinear::kFloat32;
    const Real off =
        (AtMost(drift, 1) + (is_in_floats ? FloatBlendError() : 0)) * (all.max - all.min);
    return RoundingError(arithmetic_.rounding) + off * si() / so();
  }

  const ResizeOp& op_;
  A arithmetic_;
  std::array<int64_t, 4> steps_;
};

}  // namespace

std::vector<std::optional<Real>> PlacesAlong(const ResizeOp& op, const ConvExtent& extent,
                                             const A& arithmetic) {
  const Resize resize(op, arithmetic);
  std::vector<std::optional<Real>> places(extent.output);
  for (int64_t i = 0; i < extent.output; ++i) places[i] = resize.PlaceAlong(extent, i);
  return places;
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const ResizeOp& op, const A& arithmetic) {
  return std::make_unique<Resize>(op, arithmetic);
}

}  // namespace qverify::reference
