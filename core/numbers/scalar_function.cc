#include "core/numbers/scalar_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/numbers/float_bits.h"
#include "core/operator.h"

namespace qverify {
namespace {

// The channels of a case whose size is a multiple of this.
constexpr int64_t kChannels = 64;

Tensor Repeated(const Tensor& tensor, size_t index, const Shape& shape) {
  const std::vector<uint64_t> bits(ElementCount(shape), tensor.BitsAt(index));
  return Tensor::OfBits(tensor.dtype(), shape, bits);
}

Tensor TellingGradient(const Tensor& gradients) {
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (std::isnormal(static_cast<float>(gradients.FloatAt(i)))) return Repeated(gradients, i, {});
  }
  return Tensor::OfFloats(gradients.dtype(), {}, {1});
}

// 0.9 of the power of two above the largest code, times the tensor's scale. Every code lies below
// it, some rules clip it, and in NVFP4 its scale is no power of two.
double TellingPeak(const Case& input) {
  const DType codes = input.outputs().front().dtype;
  const DType data = DataOf(input.data()).dtype();
  const Tensor* tensor_scale = input.Find(input.op().NameOf(Role::kTensorScale));
  const double top =
      PowerOfTwo(IsFloat(codes) ? FormatOf(codes).max_exponent() + 1 : Bits(codes) - 1);
  const double peak = 0.9 * top * (tensor_scale != nullptr ? tensor_scale->FloatAt(0) : 1);
  return RoundedTo(data, std::min(peak, DecodeFloat(data, FormatOf(data).largest())));
}

}  // namespace

bool ScalarFunction::CanDescribe(const Case& input) {
  if (input.scales_blocks()) return input.placement().block_size <= kLongestBlock;
  return input.is_elementwise() || input.op().is_tabular;
}

std::vector<ScalarFunction> ScalarFunction::AllOf(const Case& input) {
  if (input.scales_blocks()) {
    std::vector<ScalarFunction> both = {ScalarFunction(input, 0, Varied::kPeak)};
    if (input.placement().block_size > 1)
      both.push_back(ScalarFunction(input, 0, Varied::kUnderPeak));
    return both;
  }
  std::vector<const Tensor*> spread;
  for (const auto& [name, tensor] : input.data().inputs) {
    if (!input.op().InputNamed(name).lies_along_data() && tensor.rank() > 0)
      spread.push_back(&tensor);
  }
  std::vector<ScalarFunction> functions;
  std::set<std::vector<uint64_t>> seen;
  for (size_t entry = 0; entry < (spread.empty() ? 1 : spread.front()->size()); ++entry) {
    std::vector<uint64_t> values;
    values.reserve(spread.size());
    for (const Tensor* tensor : spread) values.push_back(tensor->BitsAt(entry));
    if (seen.insert(values).second) functions.push_back(ScalarFunction(input, entry));
  }
  return functions;
}

ScalarFunction::ScalarFunction(const Case& input, size_t entry, Varied varied)
    : fixed_{input.data().op, input.data().attrs},
      input_(DataOf(input.data()).dtype()),
      entry_(entry),
      placement_(input.placement()),
      varied_(varied) {
  if (varied == Varied::kUnderPeak) fixed_peak_ = TellingPeak(input);
  fixed_.attrs.erase("axis");
  fixed_.attrs.erase("block_size");
  for (const auto& [name, tensor] : input.data().inputs) {
    const InputSpec& spec = input.op().InputNamed(name);
    if (spec.role == Role::kGradients) fixed_.inputs.emplace(name, TellingGradient(tensor));
    if (spec.lies_along_data()) continue;
    if (tensor.rank() > 0) spread_.push_back(name);
    fixed_.inputs.emplace(name, Repeated(tensor, tensor.rank() > 0 ? entry : 0, {}));
  }
  has_channels_last_ = placement_.axis + 1 == DataOf(input.data()).rank();
}

int64_t ScalarFunction::ZeroPosition() const {
  if (IsFloat(input_)) return domain().size() / 2;
  const Operator& record = OperatorNamed(op());
  const auto zero_point = fixed_.inputs.find(record.NameOf(Role::kZeroPoint, record.data_name()));
  if (zero_point != fixed_.inputs.end()) return domain().PositionOf(zero_point->second, 0);
  return -RangeOf(input_).min;
}

// A peak takes each place of a block in turn. Elements fill the places after a fixed one.
size_t ScalarFunction::InputIndex(int64_t number) const {
  const int64_t size = placement_.block_size;
  if (varied_ == Varied::kPeak) return number * size + number % size;
  return varied_ == Varied::kUnderPeak ? number + number / (size - 1) + 1 : number;
}

size_t ScalarFunction::OutputIndex(int64_t number) const {
  return varied_ == Varied::kPeak ? number : InputIndex(number);
}

Case ScalarFunction::BlocksOf(int64_t blocks, const std::vector<uint64_t>& bits) const {
  CaseData data = fixed_;
  data.attrs["block_size"] = placement_.block_size;
  data.inputs.emplace(DataNames().front(),
                      Tensor::OfBits(input_, {blocks, placement_.block_size}, bits));
  return Case(std::move(data));
}

Case ScalarFunction::BlockOf(int64_t peak, int64_t element) const {
  std::vector<uint64_t> bits = {domain().BitsAt(peak), domain().BitsAt(element)};
  bits.resize(placement_.block_size);
  return BlocksOf(1, bits);
}

Case ScalarFunction::CaseOf(int64_t count, Stretch inputs) const {
  const auto bits_of = [&](int64_t number) -> uint64_t {
    return Bits(input_) > 32 ? 0 : domain().BitsAt(std::min(inputs.begin + number, inputs.last()));
  };
  if (varied_ != Varied::kElement) {
    const int64_t size = placement_.block_size;
    const int64_t blocks = static_cast<int64_t>(InputIndex(count - 1)) / size + 1;
    std::vector<uint64_t> bits(blocks * size);
    for (int64_t block = 0; block < blocks; ++block)
      bits[block * size] = EncodeFloat(input_, fixed_peak_);
    for (int64_t number = 0; number < count; ++number) bits[InputIndex(number)] = bits_of(number);
    return BlocksOf(blocks, bits);
  }
  const Operator& record = OperatorNamed(op());
  CaseData data = fixed_;
  Shape shape = {count};
  Shape parameters;
  if (placement_.granularity == Granularity::kAxis) {
    const int64_t channels = count % kChannels == 0 ? kChannels : count;
    shape = has_channels_last_ ? Shape{count / channels, channels} : Shape{1, count};
    parameters = {has_channels_last_ ? channels : 1};
    data.attrs["axis"] = int64_t{has_channels_last_ ? 1 : 0};
  } else if (placement_.granularity == Granularity::kBlock) {
    parameters = {(count + placement_.block_size - 1) / placement_.block_size};
    data.attrs["axis"] = int64_t{0};
    data.attrs["block_size"] = placement_.block_size;
  }
  for (auto& [name, tensor] : data.inputs) {
    if (record.InputNamed(name).lies_along_data()) tensor = Repeated(tensor, 0, shape);
    if (std::ranges::count(spread_, name) > 0) tensor = Repeated(tensor, 0, parameters);
  }
  std::vector<uint64_t> bits(count);
  for (int64_t number = 0; number < count; ++number) bits[number] = bits_of(number);
  for (const std::string_view name : DataNames())
    data.inputs.emplace(name, Tensor::OfBits(input_, shape, bits));
  return Case(std::move(data));
}

std::vector<std::string_view> ScalarFunction::DataNames() const {
  std::vector<std::string_view> names;
  for (const InputSpec& input : OperatorNamed(op()).inputs) {
    if (input.is_data()) names.push_back(input.name);
  }
  return names;
}

int64_t ScalarFunction::TableSize() const {
  return int64_t{1} << (Bits(input_) * DataNames().size());
}

std::string ScalarFunction::TextAt(int64_t position) const {
  const Case one = RowOf({position});
  std::vector<std::string> codes;
  for (const std::string_view name : DataNames()) codes.push_back(one.Find(name)->TextAt(0));
  return codes.size() == 1 ? codes[0] : fmt::format("({})", fmt::join(codes, ", "));
}

Case ScalarFunction::RowOf(const std::vector<int64_t>& positions, std::string_view constant) const {
  CaseData data = fixed_;
  int64_t step = TableSize();
  for (const std::string_view name : DataNames()) {
    step /= domain().size();
    std::vector<uint64_t> bits(name == constant ? 1 : positions.size());
    for (size_t i = 0; i < bits.size(); ++i)
      bits[i] = domain().BitsAt(positions[i] / step % domain().size());
    data.inputs.emplace(name, Tensor::OfBits(input_, {std::ssize(bits)}, bits));
  }
  return Case(std::move(data));
}

std::string ScalarFunction::Text() const {
  std::vector<std::string> words;
  for (const std::string_view name : DataNames())
    words.push_back(fmt::format("{}={}", name, Name(input_)));
  for (const auto& [name, tensor] : fixed_.inputs) words.push_back(name + "=" + tensor.TextAt(0));
  for (const auto& [name, attr] : fixed_.attrs) words.push_back(name + "=" + AttrText(attr));
  if (placement_.granularity == Granularity::kAxis) words.emplace_back("in every channel");
  if (varied_ == Varied::kPeak) {
    words.push_back(
        fmt::format("for the scale of a block of {} whose peak is x", placement_.block_size));
  } else if (varied_ == Varied::kUnderPeak) {
    words.push_back(fmt::format("for the code of x in a block of {} whose peak is {}",
                                placement_.block_size, FloatText(fixed_peak_)));
  } else if (placement_.granularity == Granularity::kBlock) {
    words.push_back(fmt::format("in every block of {}", placement_.block_size));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace qverify
