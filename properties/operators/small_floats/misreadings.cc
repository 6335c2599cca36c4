// Faults of kernels on small floats that no setting of a knob describes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/diagnosis/misreading.h"
#include "properties/generators/internal/outline.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {
namespace {

using diagnosis::Hypotheses;
using diagnosis::Hypothesis;
using diagnosis::Misreader;
using diagnosis::Misreading;
using diagnosis::Prediction;

// Takes the right code of an element, and its index, to the code that the kernel gives.
using Recoder = std::function<uint64_t(const Observation&, uint64_t code, size_t index)>;

Hypothesis OfCodes(std::string text, std::vector<Recoder> variants) {
  const auto predict = [variants = std::move(variants)](const Observation& seen) {
    const Tensor& want = seen.expected().front().value;
    std::vector<Prediction> predictions;
    if (!IsSignedSmallFloat(want.dtype())) return predictions;
    for (const Recoder& recode : variants) {
      std::vector<uint64_t> codes(want.size());
      for (size_t i = 0; i < codes.size(); ++i) codes[i] = recode(seen, want.BitsAt(i), i);
      ExpectedTensor& y = predictions.emplace_back(seen.expected()).front();
      y.value = y.low = y.high = Tensor::OfBits(want.dtype(), want.shape(), codes);
    }
    return predictions;
  };
  return {std::move(text), predict};
}

const FloatFormat& CodesOf(const Observation& seen) {
  return FormatOf(seen.input.outputs().front().dtype);
}

uint64_t TopBinadeSaturated(const Observation& seen, uint64_t code, size_t /*index*/) {
  const FloatFormat& format = CodesOf(seen);
  const double value = DecodeFloat(format, code);
  const bool is_in_top =
      std::isfinite(value) && std::fabs(value) >= PowerOfTwo(format.max_exponent());
  return is_in_top ? (code & format.sign_bit()) | format.largest() : code;
}

uint64_t NibblesSwapped(const Observation& seen, uint64_t code, size_t index) {
  const Tensor& want = seen.expected().front().value;
  return Bits(want.dtype()) == 4 && (index ^ 1) < want.size() ? want.BitsAt(index ^ 1) : code;
}

// With `zero_too`, the code 0 gets the implicit bit as well.
Misreader SubnormalsAsNormal(Role role, bool zero_too) {
  return [=](Operation& operation, const Observation& seen) {
    Tensor* tensor = MembersOf(operation).Find(seen.input.op().NameOf(role));
    if (tensor == nullptr || !IsSignedSmallFloat(tensor->dtype())) return false;
    const double least_normal = PowerOfTwo(FormatOf(tensor->dtype()).min_exponent());
    std::vector<double> values = tensor->Floats();
    for (double& value : values) {
      if (std::fabs(value) < least_normal && (value != 0 || zero_too))
        value = std::copysign((least_normal + std::fabs(value)) / 2, value);
    }
    *tensor = Tensor::OfFloats(DType::kFloat32, tensor->shape(), values);
    return true;
  };
}

// `edit` takes the right peaks of the blocks to those that the kernel finds.
Misreader OtherPeaks(std::function<void(const BlocksOp&, std::vector<double>&)> edit) {
  return [edit = std::move(edit)](Operation& operation, const Observation& /*seen*/) {
    BlocksOp& op = *PartOf<BlocksOp>(operation);
    std::vector<double> peaks = PeaksOf(op);
    edit(op, peaks);
    op.peaks = std::move(peaks);
    return true;
  };
}

Misreader EachPeak(std::function<double(const BlocksOp&, double)> edit) {
  return OtherPeaks([edit = std::move(edit)](const BlocksOp& op, std::vector<double>& peaks) {
    for (double& peak : peaks) peak = edit(op, peak);
  });
}

// The peaks among those elements that `counts`, which gets a value and its place in its block.
Misreader PeaksAmong(bool (*counts)(double x, int64_t place, int64_t block_size)) {
  return OtherPeaks([counts](const BlocksOp& op, std::vector<double>& peaks) {
    std::vector<double> values = op.x.Floats();
    const int64_t size = op.placement.block_size;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!counts(values[i], Coordinates(op.x.shape(), i)[op.placement.axis] % size, size))
        values[i] = 0;
    }
    BlocksOp part = op;
    part.x = Tensor::OfFloats(op.x.dtype(), op.x.shape(), values);
    peaks = PeaksOf(part);
  });
}

// In the blocks for which `is_hit` holds, given the peak and the code of the scale, each quotient
// is x times `factor`. A NaN stays, or else saturates to either end.
Hypothesis OfBrokenBlocks(std::string text, bool (*is_hit)(double peak, uint64_t scale),
                          double factor) {
  const auto predict = [=](const Observation& seen) {
    const BlocksOp& op = *PartOf<const BlocksOp>(seen.input.operation());
    std::vector<Prediction> predictions;
    if (!IsFloat(op.output)) return predictions;
    const FloatFormat& format = FormatOf(op.output);
    const double max = DecodeFloat(format, format.largest());
    const std::vector<double> peaks = PeaksOf(op);
    const std::vector<size_t> blocks = ParameterEntries(op.x.shape(), op.placement);
    const Tensor& want = seen.expected()[0].value;
    for (const double for_nan : {format.has_nan ? NAN : 0.0, max, -max}) {
      std::vector<uint64_t> codes(want.size());
      for (size_t i = 0; i < codes.size(); ++i) {
        const double q = op.x.FloatAt(i) * factor;
        codes[i] = is_hit(peaks[blocks[i]], seen.expected()[1].value.BitsAt(blocks[i]))
                       ? EncodeFloat(format, std::isnan(q) ? for_nan : std::clamp(q, -max, max))
                       : want.BitsAt(i);
      }
      ExpectedTensor& y = predictions.emplace_back(seen.expected()).front();
      y.value = y.low = y.high = Tensor::OfBits(want.dtype(), want.shape(), codes);
    }
    return predictions;
  };
  return {std::move(text), predict};
}

}  // namespace

Hypotheses FloatMisreadings(const Operator& op) {
  Hypotheses hypotheses = {
      OfCodes("every code of the top binade saturated, as if its exponent were kept for infinity",
              {TopBinadeSaturated}),
      OfCodes("the two codes of each byte swapped", {NibblesSwapped})};
  if (op.Has(Role::kScale)) {
    hypotheses.push_back(Misreading(
        "a subnormal scale decoded as a normal number",
        {SubnormalsAsNormal(Role::kScale, true), SubnormalsAsNormal(Role::kScale, false)}));
  }
  if (op.Has(Role::kCodes)) {
    hypotheses.push_back(Misreading(
        "a subnormal code decoded as a normal number",
        {SubnormalsAsNormal(Role::kCodes, true), SubnormalsAsNormal(Role::kCodes, false)}));
  }
  return hypotheses;
}

Hypotheses BlockMisreadings(const Operator& op) {
  Hypotheses hypotheses = FloatMisreadings(op);
  for (const DType narrow : {DType::kBFloat16, DType::kFloat16}) {
    hypotheses.push_back(Misreading(
        fmt::format("each block's peak rounded to {}", Name(narrow)),
        {EachPeak([narrow](const BlocksOp&, double peak) { return RoundedTo(narrow, peak); })}));
    hypotheses.back().needs_exact_fit = true;
  }
  const auto without_emax = [](const BlocksOp& of, double peak) {
    return IsFloat(of.output) ? peak * PowerOfTwo(FormatOf(of.output).max_exponent()) : peak;
  };
  hypotheses.insert(
      hypotheses.end(),
      {Misreading("the largest exponent of the codes (emax) left out of the scale",
                  {EachPeak(without_emax)}),
       Misreading("a scale twice as large",
                  {EachPeak([](const BlocksOp&, double peak) { return 2 * peak; })}),
       Misreading("a scale half as large",
                  {EachPeak([](const BlocksOp&, double peak) { return peak / 2; })}),
       Misreading("the largest value of each block in place of its largest magnitude",
                  {PeaksAmong([](double x, int64_t, int64_t) { return x > 0; })}),
       Misreading(
           "the peak taken from the first half of each block",
           {PeaksAmong([](double, int64_t place, int64_t size) { return 2 * place < size; })}),
       Misreading(
           "the last element of each block left out of its peak",
           {PeaksAmong([](double, int64_t place, int64_t size) { return place + 1 < size; })}),
       OfBrokenBlocks(
           "an infinite reciprocal for the lowest scale, in a tiny block",
           [](double peak, uint64_t scale) { return peak != 0 && scale == 0; }, INFINITY),
       OfBrokenBlocks(
           "0 divided by 0 in a block of zeros",
           [](double peak, uint64_t scale) { return peak == 0 && scale != 0xFF; }, NAN)});
  return hypotheses;
}

}  // namespace qverify::generators
