#include "tools/survey/uniform.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "reference/fast/accumulators.h"

namespace qverify::faults {
namespace {

using namespace generators;

// Wide integers keep to the size of ordinary accumulators.
constexpr IntRange kOrdinary = {-(1 << 20), 1 << 20};

class Filler {
 public:
  Filler(const Case& model, Dice& dice) : model_(model), data_(model.data()), dice_(dice) {}

  Case Fill() && {
    // These have scales that must suit one another, so only the codes change.
    if (!model_.op().Has(Role::kMultiplier) && Has("output_scale")) {
      for (const char* codes : {"x", "a", "b"}) Ints(codes, kOrdinary);
      return Case(std::move(data_));
    }
    for (const char* scale : {"scale", "input_scale", "kernel_scale"}) Reals(scale, 0.01, 1);
    Reals("min", -8, -0.1);
    Reals("max", 0.1, 8);
    Reals("gradients", -1, 1);
    Ints("bias", {-1000, 1000});
    Ints("w", kOrdinary);
    if (Has("w")) Ints("kernel_zero_point", RangeOf(data_.inputs["w"].dtype()));
    Ints("output_zero_point", Levels());
    if (IsFloat(data_.inputs["x"].dtype())) {
      FillRealData();
    } else {
      Ints("x", kOrdinary);
      for (const char* name : {"zero_point", "input_zero_point"})
        Ints(name, RangeOf(data_.inputs["x"].dtype()));
    }
    if (Has("output_scale")) FitOutputScale();
    return Case(std::move(data_));
  }

 private:
  bool Has(const std::string& name) const { return data_.inputs.contains(name); }
  double Between(double low, double high) { return low + dice_.Fraction() * (high - low); }

  IntRange Levels() const {
    if (!data_.attrs.contains("qmin")) return {};
    return {std::get<int64_t>(data_.attrs.at("qmin")), std::get<int64_t>(data_.attrs.at("qmax"))};
  }

  void Reals(const std::string& name, double low, double high) {
    if (!Has(name)) return;
    std::vector<double> values(data_.inputs[name].size());
    for (double& value : values)
      value = Representable(data_.inputs[name].dtype(), Between(low, high));
    SetFloats(data_.inputs, name, values);
  }

  void Ints(const std::string& name, IntRange range) {
    if (!Has(name)) return;
    const DType dtype = data_.inputs[name].dtype();
    range = ClampedRange(ClampedRange(kOrdinary, range), kInt32Range);
    if (IsFloat(dtype))
      return Reals(name, static_cast<double>(range.min), static_cast<double>(range.max));
    if (!RangeOf(dtype).Contains(range.min) && !RangeOf(dtype).Contains(range.max) &&
        !range.Contains(0))
      return;
    std::vector<int64_t> values(data_.inputs[name].size());
    for (int64_t& value : values) value = dice_.In(ClampedRange(range, RangeOf(dtype)));
    SetInts(data_.inputs, name, values);
  }

  std::pair<double, double> EndsOfCodes() const {
    const DType output = model_.outputs().front().dtype;
    if (IsSmallFloat(output)) {
      const double largest = DecodeFloat(output, FormatOf(output).largest());
      return {IsSigned(output) ? -largest : 0, largest};
    }
    const IntRange levels = ClampedRange(kOrdinary, Levels());
    return {static_cast<double>(levels.min), static_cast<double>(levels.max)};
  }

  // A tenth of the range beyond each end.
  void FillRealData() {
    if (!Has("scale")) return Reals("x", -9, 9);
    Ints("zero_point", Levels());
    const auto [lowest, highest] = EndsOfCodes();
    const std::vector<double> scales = data_.inputs["scale"].Floats();
    const std::vector<double> zeros =
        Has("zero_point") ? data_.inputs["zero_point"].Floats() : std::vector{0.0};
    std::vector<double> x;
    for (const size_t entry : ParameterEntries(data_.inputs["x"].shape(), model_.placement())) {
      const double level = lowest + Between(-0.1, 1.1) * (highest - lowest);
      x.push_back(
          Representable(data_.inputs["x"].dtype(), (level - At(zeros, entry)) * At(scales, entry)));
    }
    SetFloats(data_.inputs, "x", x);
  }

  void FitOutputScale() {
    const Case filled(data_);

    double peak = 1;
    for (const int64_t sum :
         Has("w") ? reference::Accumulators(filled.operation()) : data_.inputs["x"].Ints()) {
      peak = std::max(peak, std::fabs(static_cast<double>(sum)));
    }
    const double fitting = peak / (Width(ClampedRange(kOrdinary, Levels())) + 1);
    Reals("output_scale", fitting / 2, fitting);
  }

  const Case& model_;
  CaseData data_;
  Dice& dice_;
};

}  // namespace

Case WithUniformValues(const Case& model, Dice& dice) { return Filler(model, dice).Fill(); }

}  // namespace qverify::faults
