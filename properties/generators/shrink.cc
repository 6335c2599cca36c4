#include "properties/generators/shrink.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/operator_properties.h"

namespace qverify {
namespace generators {
namespace {

// Past this many elements, a tensor is only simplified in runs.
constexpr size_t kMostSingleElements = 64;

template <class Map>
std::vector<std::string> KeysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

// Integers nearer to 0 than `value`, the simplest first.
std::vector<int64_t> SimplerInts(int64_t value) {
  if (value == 0) return {};
  if (value == 1) return {0};
  std::vector<int64_t> simpler = {0, 1};
  if (value < -1) simpler.push_back(-1);
  if (value < -1 && value != INT64_MIN) simpler.push_back(-value);
  // Small values and low bits keep a parity or a remainder, which is often all that a fault needs.
  for (const int64_t modulus : {4, 16, 256}) {
    if (value / modulus != 0) simpler.push_back(value % modulus);
  }
  for (int64_t cut = value / 2; cut != 0; cut /= simpler.size() < 12 ? 2 : 16) {
    simpler.push_back(value - cut);
  }
  return simpler;
}

// Orders floats by how many binary digits it takes to write them out.
std::tuple<int, double, bool> Complexity(double value) {
  if (!std::isfinite(value)) return {1000, std::isnan(value) ? 1 : 0, value < 0};
  if (value == 0) return {0, 0, std::signbit(value)};
  const uint64_t significand = std::bit_cast<uint64_t>(value) | (uint64_t{1} << 52);
  const int lowest_bit = Exponent(value) - 52 + std::countr_zero(significand);
  return {std::max(Exponent(value), 0) + 1 + std::max(-lowest_bit, 0), std::fabs(value), value < 0};
}

std::vector<double> SimplerFloats(DType dtype, double value) {
  std::vector<double> simpler = {0, 1, -1, -value};
  if (std::isfinite(value) && value != 0) {
    // The fraction alone keeps a tie.
    const double fraction = value - Nearest(value);
    const double significand = value / PowerOfTwo(Exponent(value));
    simpler.insert(simpler.end(), {fraction, -fraction, 1 + std::fabs(fraction), significand});
    for (const int bits : {1, 2, 4, 8, 12, 16, 20}) simpler.push_back(WithBits(value, bits));
    simpler.insert(simpler.end(), {significand * PowerOfTwo(Exponent(value) / 2), value / 2,
                                   value * 2, Nearest(value / 2) + fraction});
  }
  for (double& candidate : simpler) candidate = RoundedTo(dtype, candidate);
  std::erase_if(simpler, [&](double other) { return Complexity(other) >= Complexity(value); });
  return simpler;
}

// A scale of 0 is a special case of its own, and no simplification.
bool IsScale(const Shrinking& shrinking, const std::string& input) {
  const Role role = shrinking.best().op().InputNamed(input).role;
  return role == Role::kScale || role == Role::kTensorScale;
}

std::vector<uint64_t> SimplerElements(const Tensor& tensor, size_t index, bool is_scale) {
  std::vector<uint64_t> patterns;
  if (IsFloat(tensor.dtype())) {
    for (const double value : SimplerFloats(tensor.dtype(), tensor.FloatAt(index))) {
      if (value != 0 || !is_scale) patterns.push_back(EncodeFloat(tensor.dtype(), value));
    }
    return patterns;
  }
  for (const int64_t value : SimplerInts(tensor.IntAt(index))) {
    if (RangeOf(tensor.dtype()).Contains(value)) patterns.push_back(static_cast<uint64_t>(value));
  }
  return patterns;
}

bool TryRun(Shrinking& shrinking, const std::string& input, size_t begin, size_t end,
            uint64_t pattern) {
  return shrinking.TryEdit([&](CaseData& data) {
    Tensor& tensor = data.inputs.at(input);
    std::vector<uint64_t> patterns(tensor.size());
    for (size_t i = 0; i < patterns.size(); ++i) {
      patterns[i] = begin <= i && i < end ? pattern : tensor.BitsAt(i);
    }
    tensor = Tensor::OfBits(tensor.dtype(), tensor.shape(), patterns);
  });
}

// Sets ever shorter runs of an input to 0, or of a scale to 1.
void BlankRuns(Shrinking& shrinking, const std::string& input) {
  const Tensor tensor = shrinking.data().inputs.at(input);
  const uint64_t blank = Filled(tensor.dtype(), {}, IsScale(shrinking, input) ? 1 : 0).BitsAt(0);
  const size_t shortest = std::max<size_t>(tensor.size() / kMostSingleElements, 1);
  for (size_t run = std::bit_ceil(tensor.size()); run >= shortest; run /= 2) {
    for (size_t begin = 0; begin < tensor.size(); begin += run) {
      TryRun(shrinking, input, begin, begin + run, blank);
    }
  }
}

void SimplifyElements(Shrinking& shrinking, const std::string& input) {
  const size_t size = shrinking.data().inputs.at(input).size();
  size_t visited = 0;
  for (size_t i = 0; i < size && visited < kMostSingleElements && !shrinking.exhausted(); ++i) {
    const auto simpler = [&] {
      return SimplerElements(shrinking.data().inputs.at(input), i, IsScale(shrinking, input));
    };
    const auto try_pattern = [&](uint64_t bits) {
      return TryRun(shrinking, input, i, i + 1, bits);
    };
    if (!simpler().empty()) ++visited;
    while (std::ranges::any_of(simpler(), try_pattern)) continue;
  }
}

void DropFields(Shrinking& shrinking) {
  for (const std::string& name : KeysOf(shrinking.data().inputs)) {
    shrinking.TryEdit([&](CaseData& data) { data.inputs.erase(name); });
  }
  for (const std::string& name : KeysOf(shrinking.data().attrs)) {
    shrinking.TryEdit([&](CaseData& data) { data.attrs.erase(name); });
  }
}

// For parameters that must stay equal to one another, and so cannot be simplified one at a time.
void BlankParametersTogether(Shrinking& shrinking) {
  const Operator& op = shrinking.best().op();
  for (const Role role : {Role::kScale, Role::kZeroPoint}) {
    shrinking.TryEdit([&](CaseData& data) {
      for (auto& [name, tensor] : data.inputs) {
        if (op.InputNamed(name).role == role)
          tensor = Filled(tensor.dtype(), tensor.shape(), role == Role::kScale ? 1 : 0);
      }
    });
  }
}

void LowerListEntries(Shrinking& shrinking) {
  for (const auto& attr : Attrs(shrinking.data().attrs)) {
    const auto* list = std::get_if<std::vector<int64_t>>(&attr.second);
    for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
      for (const int64_t value : SimplerInts((*list)[i])) {
        const auto lower = [&](CaseData& data) {
          std::get<std::vector<int64_t>>(data.attrs.at(attr.first))[i] = value;
        };
        if (shrinking.TryEdit(lower)) break;
      }
    }
  }
}

// Gives an input the type that a bare number stands for, or int8 if it is quantized data.
void UseUsualType(const Operator& op, const std::string& name, Tensor& tensor) {
  const DType usual = op.InputNamed(name).usual_type().value_or(DType::kInt8);
  if (IsFloat(usual) != IsFloat(tensor.dtype())) return;
  tensor = IsFloat(usual) ? Tensor::OfFloats(usual, tensor.shape(), tensor.Floats())
                          : Tensor::OfInts(usual, tensor.shape(), tensor.Ints());
}

void UseUsualTypes(Shrinking& shrinking) {
  const Operator& op = shrinking.best().op();
  shrinking.TryEdit([&](CaseData& data) {
    for (auto& [name, tensor] : data.inputs) {
      if (IsFloat(tensor.dtype())) UseUsualType(op, name, tensor);
    }
  });
  for (const std::string& name : KeysOf(shrinking.data().inputs)) {
    shrinking.TryEdit([&](CaseData& data) { UseUsualType(op, name, data.inputs.at(name)); });
  }
  if (!shrinking.data().attrs.contains("dtype")) return;
  // Other codes would be another format, whose fault may be another too.
  if (IsSmallFloat(shrinking.best().outputs().front().dtype)) return;
  shrinking.TryEdit([&](CaseData& data) {
    data.attrs["dtype"] = std::string(Name(DType::kInt8));
    data.attrs.erase("qmin");
    data.attrs.erase("qmax");
  });
}

// Repeats `pass` until it gains nothing.
void Repeat(Shrinking& shrinking, const std::function<void()>& pass) {
  size_t before = 0;
  do {
    before = shrinking.successes();
    pass();
  } while (shrinking.successes() != before);
}

}  // namespace
}  // namespace generators

Case Shrink(const Case& failing, const std::function<bool(const Case&)>& still_fails,
            size_t max_calls) {
  using namespace generators;
  const OperatorProperties& properties = PropertiesOf(failing.op());
  Shrinking shrinking(failing, still_fails, max_calls);
  Repeat(shrinking, [&] {
    // Shapes and attributes come first: they gain most for each call, and leave fewer values.
    Repeat(shrinking, [&] {
      DropFields(shrinking);
      properties.shrink(shrinking);
      LowerListEntries(shrinking);
    });
    UseUsualTypes(shrinking);
    const std::vector<std::string> inputs = KeysOf(shrinking.data().inputs);
    const size_t before = shrinking.successes();
    for (const std::string& input : inputs) BlankRuns(shrinking, input);
    BlankParametersTogether(shrinking);
    // What has been blanked can often be cut away.
    if (shrinking.successes() != before) return;
    for (const std::string& input : inputs) SimplifyElements(shrinking, input);
  });
  return shrinking.best();
}

}  // namespace qverify
