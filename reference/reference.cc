#include "reference/reference.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "reference/evaluation.h"
#include "reference/fast/alike.h"

namespace qverify::reference {
namespace {

using ByteVector = std::vector<std::byte>;

// Appends one output to `expectation`. `alike` is FirstAlike(), or empty.
void AddOutput(Evaluation& evaluation, const OutputSpec& spec, const std::vector<size_t>& alike,
               Expectation& expectation) {
  const size_t output = expectation.outputs.size();
  const size_t size = ElementCount(spec.shape);
  const size_t width = Bytes(spec.dtype);
  ExpectedTensor expected = {.name = std::string(spec.name)};
  expected.allowed.resize(size);
  ByteVector values(size * width);
  // These stay empty until there is an enclosure.
  ByteVector lows;
  ByteVector highs;
  // Absent where nothing defined is clamped or masked.
  std::vector<std::optional<bool>> clamped(size);
  const auto store = [&](size_t index, const AllowedElement& element) {
    std::memcpy(&values[index * width], &element.value, width);
    if (lows.empty()) return;
    std::memcpy(&lows[index * width], &element.low, width);
    std::memcpy(&highs[index * width], &element.high, width);
  };
  for (size_t index = 0; index < size; ++index) {
    if (const size_t first = alike.empty() ? index : alike[index]; first != index) {
      expected.allowed[index] = expected.allowed[first];
      clamped[index] = clamped[first];
      for (ByteVector* bytes : {&values, &lows, &highs}) {
        if (!bytes->empty()) std::memcpy(&(*bytes)[index * width], &(*bytes)[first * width], width);
      }
      continue;
    }
    if (const std::optional<SureElement> sure = evaluation.Quickly(output, index)) {
      clamped[index] = sure->clamped;
      store(index, {.value = sure->value, .low = sure->value, .high = sure->value});
      continue;
    }
    Steps steps;
    const AllowedElement element = evaluation.Element(output, index, steps);
    expected.allowed[index] = element.allowed;
    if (element.allowed == Allowed::kEnclosed && lows.empty()) lows = highs = values;
    store(index, element);
    if (steps.broken_condition() == kScaleIsNumber) ++expectation.under_nan_scales;
    if (element.allowed != Allowed::kUndefined) {
      clamped[index] = steps.clamped();
    } else if (expectation.undefined_because.empty()) {
      expectation.undefined_because = "defined only where " + std::string(steps.broken_condition());
    }
  }
  expectation.clampable += size - std::ranges::count(clamped, std::optional<bool>());
  expectation.clamped += std::ranges::count(clamped, std::optional(true));
  expected.low = expected.high = expected.value = Tensor(spec.dtype, spec.shape, std::move(values));
  if (!lows.empty()) {
    expected.low = Tensor(spec.dtype, spec.shape, std::move(lows));
    expected.high = Tensor(spec.dtype, spec.shape, std::move(highs));
  }
  expectation.outputs.push_back(std::move(expected));
}

std::variant<Expectation, Unsupported> ExpectUnder(const Case& input, const Arithmetic& arithmetic,
                                                   const std::optional<Body>& body, Speed speed) {
  Evaluation evaluation(input, arithmetic, body, speed);
  if (!evaluation.Refusal().empty()) return Unsupported{std::string(evaluation.Refusal())};
  Expectation expectation;
  std::vector<size_t> alike;
  if (speed == Speed::kFast && input.is_elementwise() && !input.is_misread() &&
      !IsFunctionOfOneByte(input))
    alike = FirstAlike(input, evaluation);
  for (const OutputSpec& spec : input.outputs()) {
    // A later output has an element for each entry of the parameters. Unless each entry has one
    // element of the data, those are sums of their own.
    if (ElementCount(spec.shape) != alike.size()) alike.clear();
    AddOutput(evaluation, spec, alike, expectation);
  }
  return expectation;
}

std::variant<Expectation, Unsupported> ExpectAt(Speed speed, const Case& input,
                                                const Profile& profile) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return Unsupported{MissingRule(input, profile)};
  auto result = ExpectUnder(input, choice->arithmetic, choice->body, speed);
  auto* expectation = std::get_if<Expectation>(&result);
  if (expectation == nullptr || !choice->defect) return result;

  auto corrected = ExpectUnder(input, choice->defect->arithmetic, choice->defect->body, speed);
  if (std::holds_alternative<Unsupported>(corrected)) return corrected;
  expectation->corrected = std::move(std::get<Expectation>(corrected).outputs);
  expectation->defect = choice->defect->NameWhere([&](const Arithmetic& alone) {
    if (expectation->outputs == expectation->corrected) return false;
    const auto own = ExpectUnder(input, alone, choice->defect->body, speed);
    const auto* taken = std::get_if<Expectation>(&own);
    return taken != nullptr && taken->outputs != expectation->corrected;
  });
  return result;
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
  return ExpectAt(Speed::kFast, input, profile);
}

std::variant<Expectation, Unsupported> ExpectByDefinition(const Case& input,
                                                          const Profile& profile) {
  return ExpectAt(Speed::kPlain, input, profile);
}

std::unique_ptr<Implementation> MakeImplementation() {
  return std::make_unique<ReferenceImplementation>();
}

}  // namespace qverify::reference
