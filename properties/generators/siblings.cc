#include "properties/generators/siblings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numbers/float_bits.h"
#include "core/support/text.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/generators/traits.h"

namespace qverify {
namespace {

using namespace generators;
using Kind = Change::Kind;

// A change is drawn blindly, and may well give an invalid case.
constexpr int kAttempts = 8;

// From 1 to `most` away, on the side that has room.
int64_t Moved(Dice& dice, int64_t value, int64_t most, IntRange range) {
  const int64_t distance = dice.Between(1, std::clamp<int64_t>(most, 1, INT32_MAX));
  const bool goes_down = value == range.max || (value > range.min && dice.Chance(1, 2));
  return Clamped(SaturatingSum(value, goes_down ? -distance : distance), range);
}

// Far enough to change the outputs, and near enough that they are not all clamped.
uint64_t OtherElement(Dice& dice, const Tensor& tensor, size_t index, Role role) {
  if (IsFloat(tensor.dtype())) {
    const double value = tensor.FloatAt(index);
    const double other =
        value != 0 && std::isfinite(value) ? value * dice.OneOf({2.0, 0.5, 0.75}) : 1;
    return EncodeFloat(tensor.dtype(), Representable(tensor.dtype(), other));
  }
  const int64_t value = tensor.IntAt(index);
  const int64_t usual = role == Role::kBias ? 4096 : 16;
  const int64_t most = role == Role::kShift ? 1 : std::max(std::abs(value / 2), usual);
  return static_cast<uint64_t>(Moved(dice, value, most, RangeOf(tensor.dtype())));
}

// A cache may be keyed by a sample of the values, or by their sum. So at times only one changes, or
// only their order.
Tensor WithOtherValues(Dice& dice, const Tensor& tensor, Role role) {
  enum class Way : uint8_t { kAll, kOne, kOrder };
  const auto way = dice.Pick<Way>({{4, Way::kAll}, {1, Way::kOne}, {1, Way::kOrder}});
  const size_t chosen = dice.Index(tensor.size());
  std::vector<uint64_t> patterns(tensor.size());
  for (size_t i = 0; i < patterns.size(); ++i) {
    const bool changes = way == Way::kAll || (way == Way::kOne && i == chosen);
    patterns[i] = changes ? OtherElement(dice, tensor, i, role)
                          : tensor.BitsAt(way == Way::kOrder ? patterns.size() - 1 - i : i);
  }
  return Tensor::OfBits(tensor.dtype(), tensor.shape(), patterns);
}

void ChangeValues(Dice& dice, const InputSpec& spec, CaseData& data) {
  // A zero point that is left out is 0.
  if (spec.role == Role::kZeroPoint) data.inputs.try_emplace(std::string(spec.name));
  const auto found = data.inputs.find(spec.name);
  if (found != data.inputs.end() && found->second.size() > 0)
    found->second = WithOtherValues(dice, found->second, spec.role);
}

// A word is one of those of the trait of the same name, or else a type of the same kind.
Attr OtherAttr(Dice& dice, const Operator& op, std::string_view name, Attr attr) {
  if (auto* flag = std::get_if<bool>(&attr)) return !*flag;
  if (auto* real = std::get_if<float>(&attr)) return *real * dice.OneOf({2.0F, 0.5F});
  if (auto* number = std::get_if<int64_t>(&attr)) {
    const int64_t half = std::clamp<int64_t>(std::abs(*number / 2), 64, INT32_MAX);
    const int64_t most = dice.Chance(2, 3) ? 2 * half : 1;
    return Moved(dice, *number, most, RangeOf(DType::kInt64));
  }
  if (auto* list = std::get_if<std::vector<int64_t>>(&attr)) {
    if (list->empty()) return attr;
    int64_t& entry = (*list)[dice.Index(list->size())];
    entry = Moved(dice, entry, 1, {0, INT32_MAX});
    return attr;
  }
  const auto trait = std::ranges::find(TraitsOf(op), name, &Trait::name);
  std::vector<std::string_view> words =
      trait != TraitsOf(op).end() ? trait->words : NamesOf(kDTypes);
  if (const std::optional<DType> own = DTypeNamed(std::get<std::string>(attr))) {
    std::erase_if(words, [&](std::string_view word) {
      return IsSmallFloat(ParseDType(word)) != IsSmallFloat(*own);
    });
  }
  return std::string(words[dice.Index(words.size())]);
}

// Gives the data, and what lies along it, one slice more or less. A new slice has values of its
// own, or a stale pointer to an old one would give the right result.
void ChangeExtent(Dice& dice, const Operator& op, bool of_batch, CaseData& data) {
  if (op.data_name().empty()) return;
  const Shape shape = DataOf(data).shape();
  if (shape.size() < (of_batch ? 1U : 2U) || ElementCount(shape) == 0) return;
  const size_t axis = of_batch ? 0 : 1 + dice.Index(shape.size() - 1);
  const bool grows = shape[axis] == 1 || !dice.Chance(1, 3);
  std::vector<int64_t> positions = Sequence(0, shape[axis] + (grows ? 1 : -1));
  if (grows) positions.back() = 0;
  for (auto& [name, tensor] : data.inputs) {
    const InputSpec& spec = op.InputNamed(name);
    if (!spec.lies_along_data() || tensor.shape() != shape) continue;
    const Tensor gathered = Gathered(tensor, axis, positions);
    const size_t inner =
        ElementCount({shape.begin() + static_cast<ptrdiff_t>(axis) + 1, shape.end()});
    std::vector<uint64_t> patterns(gathered.size());
    for (size_t i = 0; i < patterns.size(); ++i) {
      const bool is_new = std::cmp_equal(i / inner % positions.size(), shape[axis]);
      patterns[i] = is_new ? OtherElement(dice, gathered, i, spec.role) : gathered.BitsAt(i);
    }
    tensor = Tensor::OfBits(tensor.dtype(), gathered.shape(), patterns);
  }
}

// The attributes that differ, less the defaults that merely follow another, as qmin follows dtype.
void AddAttrChanges(const Case& first, const Case& second, std::vector<Change>& changes) {
  if (first.data().attrs == second.data().attrs) return;
  const Attrs one = TellingAttrs(first.data());
  const Attrs other = TellingAttrs(second.data());
  const auto value = [](const Case& of, std::string_view name) {
    const auto found = of.data().attrs.find(name);
    return found == of.data().attrs.end() ? std::nullopt : std::optional(found->second);
  };
  for (const AttrSpec& spec : first.op().attrs) {
    if ((one.contains(spec.name) || other.contains(spec.name)) &&
        value(first, spec.name) != value(second, spec.name))
      changes.push_back({Kind::kAttr, spec.name});
  }
}

// Absent unless the shapes differ in one extent.
std::optional<Kind> ChangeOfShape(const Shape& one, const Shape& other) {
  if (one.size() != other.size()) return std::nullopt;
  const auto [own, others] = std::ranges::mismatch(one, other);
  if (!std::equal(own + 1, one.end(), others + 1)) return std::nullopt;
  return own == one.begin() ? Kind::kBatch : Kind::kExtent;
}

}  // namespace

std::string Change::Text() const {
  if (kind == Kind::kValues) return fmt::format("the values of {}", name);
  if (kind == Kind::kAttr) return fmt::format("the attribute {}", name);
  if (kind == Kind::kBatch) return "the batch, which is the data's first extent";
  return kind == Kind::kExtent ? "one extent of the data" : "nothing";
}

std::vector<Change> AllChangesOf(const Operator& op) {
  std::vector<Change> changes;
  changes.reserve(op.inputs.size() + op.attrs.size());
  for (const InputSpec& input : op.inputs) changes.push_back({Kind::kValues, input.name});
  changes.insert(changes.end(), {{Kind::kNothing}, {Kind::kBatch}, {Kind::kExtent}});
  for (const AttrSpec& attr : op.attrs) changes.push_back({Kind::kAttr, attr.name});
  return changes;
}

std::optional<Case> Sibling(const Case& base, const Change& change, const Subset& subset,
                            Dice& dice) {
  if (change.kind == Kind::kNothing) return base;
  const Operator& op = base.op();
  const auto attr = base.data().attrs.find(change.name);
  if (change.kind == Kind::kAttr && attr == base.data().attrs.end()) return std::nullopt;
  CaseData start = base.data();
  if (change.kind == Kind::kAttr) start.attrs = TellingAttrs(start);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    CaseData data = start;
    if (change.kind == Kind::kValues) {
      ChangeValues(dice, op.InputNamed(change.name), data);
    } else if (change.kind == Kind::kAttr) {
      data.attrs[attr->first] = OtherAttr(dice, op, change.name, attr->second);
    } else {
      ChangeExtent(dice, op, change.kind == Kind::kBatch, data);
    }
    std::optional<Case> sibling = Case::IfValid(std::move(data));
    if (sibling && sibling->data() != base.data() && subset.Contains(Describe(*sibling)))
      return sibling;
  }
  return std::nullopt;
}

std::optional<Change> OnlyChange(const Case& first, const Case& second) {
  if (first.op().name != second.op().name) return std::nullopt;
  std::vector<Change> changes;
  std::optional<Kind> of_shape;
  for (const InputSpec& spec : first.op().inputs) {
    const Tensor* one = first.Find(spec.name);
    const Tensor* other = second.Find(spec.name);
    if (one == nullptr || other == nullptr) {
      if (one != other) changes.push_back({Kind::kValues, spec.name});
    } else if (one->shape() != other->shape()) {
      of_shape = ChangeOfShape(one->shape(), other->shape());
      if (!of_shape || !spec.lies_along_data() || one->dtype() != other->dtype())
        return std::nullopt;
    } else if (*one != *other) {
      if (one->dtype() != other->dtype()) return std::nullopt;
      changes.push_back({Kind::kValues, spec.name});
    }
  }
  if (of_shape) changes.push_back({*of_shape});
  if (changes.size() <= 1) AddAttrChanges(first, second, changes);
  if (changes.size() > 1) return std::nullopt;
  return changes.empty() ? Change() : changes.front();
}

}  // namespace qverify
