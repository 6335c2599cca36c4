#include "core/numbers/scalar_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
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

}  // namespace

std::vector<ScalarFunction> ScalarFunction::AllOf(const Case& input) {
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

ScalarFunction::ScalarFunction(const Case& input, size_t entry)
    : fixed_{input.data().op, input.data().attrs},
      input_(DataOf(input.data()).dtype()),
      entry_(entry),
      placement_(input.placement()) {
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

Case ScalarFunction::CaseOf(int64_t count, int64_t position) const {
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
  const Tensor zero = Tensor::OfBits(input_, {}, {0});
  for (const std::string_view name : DataNames())
    data.inputs.emplace(
        name, Bits(input_) > 32 ? Repeated(zero, 0, shape) : domain().Filled(shape, position));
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
  if (placement_.granularity == Granularity::kBlock) {
    words.push_back(fmt::format("in every block of {}", placement_.block_size));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace qverify
