#include "reference/reference.h"

#include <utility>

#include "reference/evaluation.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

struct EnclosureBits {
  size_t index;
  uint64_t low;
  uint64_t high;
};

void SetEnclosures(const std::vector<EnclosureBits>& enclosures, std::vector<uint64_t> values,
                   ExpectedTensor& expected) {
  expected.low = expected.high = expected.value;
  if (enclosures.empty()) return;
  const Tensor& like = expected.value;
  for (const EnclosureBits& enclosure : enclosures) values[enclosure.index] = enclosure.low;
  expected.low = Tensor::OfBits(like.dtype(), like.shape(), values);
  for (const EnclosureBits& enclosure : enclosures) values[enclosure.index] = enclosure.high;
  expected.high = Tensor::OfBits(like.dtype(), like.shape(), values);
}

// Appends one output to `expectation`.
void AddOutput(Evaluation& evaluation, const OutputSpec& spec, Expectation& expectation) {
  const size_t output = expectation.outputs.size();
  const size_t size = ElementCount(spec.shape);
  ExpectedTensor expected = {.name = std::string(spec.name)};
  expected.allowed.assign(size, Allowed::kExact);
  std::vector<uint64_t> values(size);
  std::vector<EnclosureBits> enclosures;
  for (size_t index = 0; index < size; ++index) {
    Steps steps;
    const Outcome outcome = evaluation.At(index).Element(output, index, steps);
    values[index] = BitsOf(spec.dtype, outcome.value);
    if (!steps.broken_condition().empty()) {
      expected.allowed[index] = Allowed::kUndefined;
      if (expectation.undefined_because.empty()) {
        expectation.undefined_because =
            "defined only where " + std::string(steps.broken_condition());
      }
      continue;
    }
    if (outcome.enclosure) {
      expected.allowed[index] = Allowed::kEnclosed;
      enclosures.push_back({index, BitsOf(spec.dtype, outcome.enclosure->low),
                            BitsOf(spec.dtype, outcome.enclosure->high)});
    }
    if (steps.clamped().has_value()) ++expectation.clampable;
    if (steps.clamped().value_or(false)) ++expectation.clamped;
  }
  expected.value = Tensor::OfBits(spec.dtype, spec.shape, values);
  SetEnclosures(enclosures, std::move(values), expected);
  expectation.outputs.push_back(std::move(expected));
}

std::variant<Expectation, Unsupported> ExpectUnder(const Case& input, const Arithmetic& arithmetic,
                                                   const std::optional<Body>& body) {
  Evaluation evaluation(input, arithmetic, body);
  if (!evaluation.Refusal().empty()) return Unsupported{std::string(evaluation.Refusal())};
  Expectation expectation;
  for (const OutputSpec& spec : input.outputs()) AddOutput(evaluation, spec, expectation);
  return expectation;
}

class ReferenceImplementation : public Implementation {
 public:
  std::string name() const override { return "reference"; }

  Reply Run(const Case& input, const Profile& profile) const override {
    const auto result = Expect(input, profile);
    if (const auto* unsupported = std::get_if<Unsupported>(&result)) {
      return Reply::Unsupported(unsupported->why);
    }
    return Reply::Outputs(std::get<Expectation>(result).Values());
  }
};

}  // namespace

std::variant<Expectation, Unsupported> Expect(const Case& input, const Profile& profile) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return Unsupported{MissingRule(input, profile)};
  auto result = ExpectUnder(input, choice->arithmetic, choice->body);
  auto* expectation = std::get_if<Expectation>(&result);
  if (expectation == nullptr || !choice->defect) return result;

  auto corrected = ExpectUnder(input, choice->defect->arithmetic, choice->defect->body);
  if (std::holds_alternative<Unsupported>(corrected)) return corrected;
  expectation->defect = choice->defect->name;
  expectation->corrected = std::move(std::get<Expectation>(corrected).outputs);
  return result;
}

std::unique_ptr<Implementation> MakeImplementation() {
  return std::make_unique<ReferenceImplementation>();
}

}  // namespace qverify::reference
