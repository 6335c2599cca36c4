#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "core/numbers/scalar_function.h"
#include "core/operator.h"
#include "properties/generators/generate.h"
#include "properties/generators/random_profile.h"

namespace qverify::reference {

inline Case CaseWithInputs(const ScalarFunction& function, const std::vector<int64_t>& positions) {
  std::vector<uint64_t> bits;
  bits.reserve(positions.size());
  for (const int64_t position : positions) bits.push_back(function.domain().BitsAt(position));
  CaseData data = function.CaseOf(std::ssize(positions), 0).data();
  Tensor& x = data.inputs.at("x");
  x = Tensor::OfBits(x.dtype(), x.shape(), bits);
  return Case(std::move(data));
}

inline std::vector<int64_t> EveryInput(const ScalarFunction& function) {
  std::vector<int64_t> positions(function.domain().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

inline Profile RandomProfileOf(const Operator& op, size_t format, Dice& dice) {
  Profile profile = RandomProfile(op, dice);
  while (!op.formats[format].Has(profile.rules.front().choice.arithmetic))
    profile = RandomProfile(op, dice);
  return profile;
}

// A generated case under a random arithmetic, which holds at every place.
struct Drawn {
  Drawn(std::string_view op, uint64_t index, const Condition& required, size_t format = 0)
      : dice(6, index),
        profile(RandomProfileOf(OperatorNamed(op), format, dice)),
        input(Generate(OperatorNamed(op), profile, {{required}}, dice).value()) {}

  const Arithmetic& arithmetic() const { return profile.rules.front().choice.arithmetic; }
  ScalarFunction function() const { return ScalarFunction::AllOf(input).front(); }

  Dice dice;
  Profile profile;
  Case input;
};

inline Guard OneOf(const std::string& trait, Guard::Words words) {
  return {trait, std::move(words)};
}

inline Guard NotEmpty() { return {"elements", Guard::Numbers{{.min = 1}}}; }

}  // namespace qverify::reference
