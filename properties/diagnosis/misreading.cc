#include "properties/diagnosis/misreading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/judge/knob_change.h"
#include "reference/inspect.h"

namespace qverify::diagnosis {
namespace {

// The members of an operation, by their roles.
struct Fields : Members {
  Fields(Operation& operation, const Observation& seen)
      : Members(MembersOf(operation)), op(seen.input.op()) {}

  // These are null where the operation has no such input.
  Tensor* data() const { return Find(op.data_name()); }
  Tensor* First(Role role, std::string_view of = "") const { return Find(op.NameOf(role, of)); }

  std::vector<Tensor*> Parameters() const {
    std::vector<Tensor*> parameters;
    for (const InputSpec& input : op.inputs) {
      if (input.role >= Role::kBias && Find(input.name) != nullptr)
        parameters.push_back(Find(input.name));
    }
    return parameters;
  }

  const Operator& op;
};

using Edit = std::function<Tensor(const Tensor&)>;

// Edits one input, or if `name` is empty, every parameter.
Misreader Editing(std::string_view name, Edit edit) {
  return [name, edit = std::move(edit)](Operation& operation, const Observation& seen) {
    const Fields fields(operation, seen);
    bool changed = false;
    for (Tensor* tensor : name.empty() ? fields.Parameters() : std::vector{fields.Find(name)}) {
      if (tensor == nullptr) continue;
      Tensor edited = edit(*tensor);
      changed = changed || edited != *tensor;
      *tensor = std::move(edited);
    }
    return changed;
  };
}

Tensor Zeros(const Tensor& tensor) { return generators::Filled(tensor.dtype(), tensor.shape(), 0); }

Tensor FirstEverywhere(const Tensor& tensor) {
  return Rearranged(tensor, tensor.shape(), [](size_t) { return 0; });
}

Tensor Negated(const Tensor& tensor) {
  if (IsFloat(tensor.dtype())) return tensor;
  std::vector<int64_t> values = tensor.Ints();
  for (int64_t& value : values) value = -value;
  return Tensor::OfInts(DType::kInt64, tensor.shape(), values);
}

// The low bits of `value`, read as that type.
int64_t LowBitsAs(DType dtype, int64_t value) {
  const int unused = 64 - Bits(dtype);
  const uint64_t high = static_cast<uint64_t>(value) << unused;
  return IsSigned(dtype) ? static_cast<int64_t>(high) >> unused
                         : static_cast<int64_t>(high >> unused);
}

Tensor ReadAs(DType dtype, const Tensor& tensor) {
  if (IsFloat(tensor.dtype())) return tensor;
  std::vector<int64_t> values = tensor.Ints();
  for (int64_t& value : values) value = LowBitsAs(dtype, value);
  return Tensor::OfInts(dtype, tensor.shape(), values);
}

Tensor WithOtherSign(const Tensor& tensor) {
  if (IsFloat(tensor.dtype())) return tensor;
  const std::string name(Name(tensor.dtype()));
  const std::optional<DType> other =
      DTypeNamed(IsSigned(tensor.dtype()) ? "u" + name : name.substr(1));
  return other ? ReadAs(*other, tensor) : tensor;
}

Edit RoundingTo(DType dtype) {
  return [dtype](const Tensor& tensor) {
    if (!IsReal(tensor.dtype())) return tensor;
    std::vector<double> values = tensor.Floats();
    for (double& value : values) {
      if (std::isfinite(RoundedTo(dtype, value))) value = RoundedTo(dtype, value);
    }
    return Tensor::OfFloats(tensor.dtype(), tensor.shape(), values);
  };
}

// Gives each element of the data the parameters of the element that `donor` names by coordinates.
using Donor = std::function<void(std::vector<int64_t>& at, const Shape&, const Placement&)>;

Misreader Misplacing(Granularity granularity, Donor donor) {
  return [granularity, donor = std::move(donor)](Operation& operation, const Observation& seen) {
    const Fields fields(operation, seen);
    if (fields.placement == nullptr || fields.placement->granularity != granularity) return false;
    if (seen.input.outputs().size() > 1) return false;
    const Shape& shape = fields.data()->shape();
    const std::vector<size_t> entries = generators::ParameterEntries(shape, *fields.placement);
    const auto source = [&](size_t index) {
      std::vector<int64_t> at = Coordinates(shape, index);
      donor(at, shape, *fields.placement);
      int64_t place = 0;
      for (size_t axis = 0; axis < at.size(); ++axis) place = place * shape[axis] + at[axis];
      return entries[place];
    };
    for (Tensor* parameter : fields.Parameters()) {
      if (parameter->rank() > 0) *parameter = Rearranged(*parameter, shape, source);
    }
    *fields.placement = {Granularity::kBlock, 0, 1};
    return true;
  };
}

Hypotheses PlacementMisreadings() {
  using At = std::vector<int64_t>&;
  using P = const Placement&;
  const auto interleave = [](At at, const Shape& shape, P p) {
    const int64_t blocks = (shape[p.axis] + p.block_size - 1) / p.block_size;
    at[p.axis] = at[p.axis] % blocks * p.block_size;
  };
  return {
      Misreading("the first channel's parameters used for every channel",
                 {Editing("", FirstEverywhere)}),
      Misreading(
          "the parameters applied along the last axis",
          {Misplacing(Granularity::kAxis, [](At at, const Shape& shape,
                                             P p) { at[p.axis] = at.back() % shape[p.axis]; })}),
      Misreading(
          "the parameters applied along the first axis",
          {Misplacing(Granularity::kAxis, [](At at, const Shape& shape,
                                             P p) { at[p.axis] = at.front() % shape[p.axis]; })}),
      Misreading("the blocks interleaved, so that element i takes block i mod their number",
                 {Misplacing(Granularity::kBlock, interleave)}),
  };
}

bool SubtractInStorageType(Operation& operation, const Observation& seen) {
  const Fields fields(operation, seen);
  Tensor* x = fields.data();
  if (x == nullptr || IsFloat(x->dtype()) ||
      fields.First(Role::kZeroPoint, fields.op.data_name()) == nullptr)
    return false;
  Tensor& zero_point = *fields.First(Role::kZeroPoint, fields.op.data_name());
  const std::vector<int64_t> zero_points = zero_point.Ints();
  const std::vector<size_t> entries =
      generators::ParameterEntries(x->shape(), seen.input.placement());
  std::vector<int64_t> values = x->Ints();
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t difference =
        generators::SaturatingSum(values[i], -generators::At(zero_points, entries[i]));
    values[i] = LowBitsAs(x->dtype(), difference);
  }
  *x = Tensor::OfInts(x->dtype(), x->shape(), values);
  zero_point = Tensor();
  return true;
}

// A value that is far too large becomes one that is far too small, as its negation does. With
// `either_way`, the reverse happens too, and it is the sum with the zero point that overflows.
Misreader Overflowing(int bits, bool either_way, bool casts_zero_point = false) {
  return [=](Operation& operation, const Observation& seen) {
    const Fields fields(operation, seen);
    if (fields.First(Role::kZeroPoint) == nullptr || !IsReal(fields.data()->dtype())) return false;
    Tensor& x = *fields.data();
    const auto views = reference::Inspect(seen.input, *seen.profile, seen.expected().front().value);
    const std::vector<size_t> entries =
        generators::ParameterEntries(x.shape(), seen.input.placement());
    const std::vector<double> zero_points = fields.First(Role::kZeroPoint)->Floats();
    const double limit = PowerOfTwo(bits - 1);
    std::vector<double> values = x.Floats();
    for (size_t i = 0; i < values.size(); ++i) {
      const double level = views[i].level.value_or(0);
      const double cast = level - (casts_zero_point ? 0 : generators::At(zero_points, entries[i]));
      const bool overflows = either_way ? level >= limit || level < -limit : cast >= limit;
      if (overflows) values[i] = std::isnan(values[i]) ? INFINITY : -values[i];
    }
    x = Tensor::OfFloats(x.dtype(), x.shape(), values);
    return true;
  };
}

bool UseMaskedGradients(Operation& operation, const Observation& seen) {
  Tensor* gradients = Fields(operation, seen).First(Role::kGradients);
  if (gradients == nullptr) return false;
  *gradients = seen.expected().front().value;
  return true;
}

double EntryOf(const Tensor& parameter, size_t entry) {
  return parameter.FloatAt(parameter.rank() == 0 ? 0 : entry);
}

// Each ratio becomes a multiple of 2^-bits, or if `floating`, keeps that many significant bits.
// A kernel may start from the `given_bits` of a multiplier, and not from the ratio itself.
Misreader Shortening(int bits, bool floating, double (*round)(double), int given_bits = 53) {
  return [=](Operation& operation, const Observation&) {
    Rescaling* rescaling = MembersOf(operation).rescaling;
    const auto* scales =
        rescaling == nullptr ? nullptr : std::get_if<ScaleRatio>(&rescaling->ratio);
    if (scales == nullptr) return false;
    std::vector<int64_t> multipliers;
    std::vector<int64_t> shifts;
    for (size_t i = 0;
         i < std::max({scales->input.size(), scales->kernel.size(), scales->output.size()}); ++i) {
      double ratio =
          EntryOf(scales->input, i) * EntryOf(scales->kernel, i) / EntryOf(scales->output, i);
      if (!(ratio >= 0 && ratio < 0x1p60)) return false;
      if (given_bits < 53) ratio = generators::WithBits(ratio, given_bits);
      const int unit = floating && ratio > 0 ? std::ilogb(ratio) + 1 - bits : -bits;
      int shift = 0;
      const double fraction = std::frexp(std::ldexp(round(std::ldexp(ratio, -unit)), unit), &shift);
      multipliers.push_back(
          shift < -31 ? 0 : std::min<int64_t>(std::llround(fraction * 0x1p31), INT32_MAX));
      shifts.push_back(std::max(shift, -31));
    }
    const Shape shape = shifts.size() == 1 ? Shape{} : Shape{std::ssize(shifts)};
    rescaling->ratio = FixedPointRatio{Tensor::OfInts(DType::kInt32, shape, multipliers),
                                       Tensor::OfInts(DType::kInt32, shape, shifts)};
    return true;
  };
}

Hypotheses RatioMisreadings() {
  const auto shortened = [](std::string text, int bits, bool floating) {
    return Misreading(std::move(text),
                      {Shortening(bits, floating, [](double v) { return std::round(v); }),
                       Shortening(bits, floating, [](double v) { return std::floor(v); }),
                       Shortening(bits, floating, [](double v) { return std::round(v); }, 31)});
  };
  Hypotheses hypotheses;
  for (const int bits : {15, 16, 24, 31}) {
    hypotheses.push_back(
        shortened(fmt::format("a short multiplier, of {} fraction bits", bits), bits, false));
    hypotheses.push_back(
        shortened(fmt::format("a multiplier cut to {} significant bits", bits), bits, true));
  }
  return hypotheses;
}

Hypotheses MisreadingsOf(const InputSpec& input) {
  const std::string_view name = input.name;
  Hypotheses hypotheses;
  const auto add = [&](std::string_view text, Edit edit) {
    hypotheses.push_back(
        Misreading(fmt::format(fmt::runtime(text), name), {Editing(name, std::move(edit))}));
  };
  if (input.role == Role::kZeroPoint) {
    add("the zero point ignored ({} taken as 0)", Zeros);
    add("the sign of the zero point reversed ({} negated)", Negated);
    add("{} cut to int8", [](const Tensor& tensor) { return ReadAs(DType::kInt8, tensor); });
    add("{} cut to uint8", [](const Tensor& tensor) { return ReadAs(DType::kUInt8, tensor); });
  }
  if (input.role == Role::kTensorScale) {
    add("the {} ignored", [](const Tensor&) { return Tensor::Scalar(1.0F); });
    add("the reciprocal of the {}", [](const Tensor& tensor) {
      return Tensor::Scalar(static_cast<float>(1 / tensor.FloatAt(0)));
    });
  }
  if (input.role == Role::kBias) {
    add("the {} ignored", Zeros);
    add("the {} cut to int32", [](const Tensor& tensor) { return ReadAs(DType::kInt32, tensor); });
    add("the {} cut to int16", [](const Tensor& tensor) { return ReadAs(DType::kInt16, tensor); });
  }
  if (input.is_data() || input.role == Role::kWeights) {
    add("{} read with the other signedness: unsigned for signed, or the reverse", WithOtherSign);
  } else if (input.role != Role::kGradients) {
    add("the first channel's {} used for every channel", FirstEverywhere);
  }
  add("{} rounded to float16", RoundingTo(DType::kFloat16));
  add("{} rounded to bfloat16", RoundingTo(DType::kBFloat16));
  return hypotheses;
}

}  // namespace

Hypothesis Misreading(std::string text, std::vector<Misreader> variants) {
  const auto predict = [variants = std::move(variants)](const Observation& seen) {
    std::vector<Prediction> predictions;
    for (const Misreader& misread : variants) {
      Operation operation = seen.input.operation();
      if (!misread(operation, seen)) continue;
      auto expectation = TryExpect(seen.input.MisreadAs(std::move(operation)), *seen.profile, {});
      if (expectation) predictions.push_back(std::move(expectation->outputs));
    }
    return predictions;
  };
  return {std::move(text), predict};
}

Tensor Rearranged(const Tensor& tensor, const Shape& shape,
                  const std::function<size_t(size_t)>& source) {
  std::vector<uint64_t> patterns(ElementCount(shape));
  for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = tensor.BitsAt(source(i));
  return Tensor::OfBits(tensor.dtype(), shape, patterns);
}

Hypotheses InputMisreadings(const Operator& op) {
  Hypotheses hypotheses = PlacementMisreadings();
  const auto append = [&](const Hypotheses& more) {
    hypotheses.insert(hypotheses.end(), more.begin(), more.end());
  };
  for (const InputSpec& input : op.inputs) append(MisreadingsOf(input));
  append({Misreading(fmt::format("{0} - zero point left to wrap around in the type of {0}",
                                 op.data_name()),
                     {SubtractInStorageType}),
          Misreading("the masked dx in place of the gradients", {UseMaskedGradients})});
  for (const int bits : {32, 64}) {
    append({Misreading(
        fmt::format("a cast to int{} before the clamp, which overflows to the "
                    "lowest value where it should saturate",
                    bits),
        {Overflowing(bits, false), Overflowing(bits, false, /*casts_zero_point=*/true)})});
  }
  append({Misreading(
      "a sum with the zero point that overflows int32, and wraps where it should saturate",
      {Overflowing(32, true)})});
  append(RatioMisreadings());
  return hypotheses;
}

}  // namespace qverify::diagnosis
