// The generators must tell an arithmetic from its nearest neighbours, which differ from it only on
// ties, at limits, or in the last bit of a ratio. Uniform inputs do that once in millions.
#include <gtest/gtest.h>

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "properties/generators/generate.h"
#include "properties/judge/judge.h"
#include "reference/reference.h"

namespace qverify {
namespace {

struct Neighbours {
  std::string name;
  std::string op;
  std::string right;   // The body of a rule.
  std::string faulty;  // The same with one choice changed.
};

void PrintTo(const Neighbours& pair, std::ostream* out) { *out << pair.op << "_" << pair.name; }

Neighbours Pair(const std::string& name, const std::string& op, const std::string& common,
                const std::string& axis, const std::string& right, const std::string& faulty) {
  const auto rule = [&](const std::string& value) {
    return "[[" + op + "]]\n" + common + "\n" + axis + " = '" + value + "'\n";
  };
  return {name, op, rule(right), rule(faulty)};
}

// Whether both define an element of the case, and differently.
bool Differ(const Case& input, const Profile& right, const Profile& faulty) {
  const auto first = reference::Expect(input, right);
  const auto second = reference::Expect(input, faulty);
  const auto* wanted = std::get_if<Expectation>(&first);
  const auto* given = std::get_if<Expectation>(&second);
  if (wanted == nullptr || given == nullptr) return false;
  return std::ranges::any_of(Judge(*wanted, given->Values()).mismatches, [&](const Mismatch& at) {
    const auto output = std::ranges::find(given->outputs, at.output, &ExpectedTensor::name);
    return output->allowed[at.index] == Allowed::kExact;
  });
}

class SensitivityTest : public testing::TestWithParam<Neighbours> {};

// So a fault of this kind is caught within 200 cases on average.
TEST_P(SensitivityTest, ThreeOfSixHundredCasesTellThemApart) {
  const Neighbours& pair = GetParam();
  const ProfilePtr right = ParseProfile(pair.right, "right.toml");
  const ProfilePtr faulty = ParseProfile(pair.faulty, "faulty.toml");
  int apart = 0;
  for (uint64_t index = 0; index < 600 && apart < 3; ++index) {
    if (Differ(Generate(OperatorNamed(pair.op), *right, 1, index), *right, *faulty)) ++apart;
  }
  EXPECT_EQ(apart, 3);
}

std::vector<Neighbours> AllPairs() {
  const std::string conv = "conv2d_transpose";
  const std::string reciprocal = "scaling = 'reciprocal'";
  const std::string twice = "steps = 'double'";
  const std::string in_float = "multiplier = 'ratio'\nsteps = 'float32'\nrounding = 'even'";
  const std::string float_product = in_float + "\nproduct = 'float32'\nratio = 'float32'";
  return {
      Pair("ties", "quantize", "", "rounding", "even", "away"),
      Pair("reciprocal", "quantize", "", "scaling", "divide", "reciprocal"),
      Pair("double", "quantize", "", "precision", "float32", "float64"),
      Pair("half", "quantize", "", "precision", "float32", "input"),
      Pair("float_sum", "quantize", "", "zero_point", "after", "after-float32"),
      Pair("fused", "quantize", reciprocal, "zero_point", "before", "fused"),
      Pair("wrap", "quantize", "", "overflow", "saturate", "x86-wrap"),
      Pair("nan", "quantize", "", "nan", "lowest", "highest"),
      Pair("subnormals", "quantize", reciprocal, "subnormals", "keep", "flush"),
      Pair("zero_scale", "quantize", "", "zero_scale", "keep", "one-tenth"),
      Pair("difference", "dequantize", "", "form", "integer-difference", "float-difference"),
      Pair("one_rounding", "dequantize", "", "form", "integer-difference", "exact"),
      Pair("fused", "dequantize", "", "form", "distributed", "distributed-fused"),
      Pair("overflow", "dequantize", "", "float16", "overflow", "saturate"),
      Pair("ties", "requantize", "", "rounding", "up", "away"),
      Pair("second_ties", "requantize", twice, "rounding", "away", "up"),
      Pair("steps", "requantize", "", "steps", "single", "double"),
      Pair("ratio", "requantize", "", "ratio", "float64", "float32"),
      Pair("multiplier", "requantize", "", "multiplier", "q31", "ratio"),
      Pair("short_ratio", "requantize", "multiplier = 'q8'", "ratio", "float32",
           "float32-reciprocal"),
      Pair("ties", conv, "", "rounding", "up", "away"),
      Pair("steps", conv, "", "steps", "single", "double"),
      Pair("product", conv, "", "product", "float64", "float32"),
      Pair("ratio", conv, "", "ratio", "float64", "float32"),
      Pair("multiplier", conv, "", "multiplier", "q31", "ratio"),
      Pair("short_ratio", conv, "multiplier = 'q15'", "ratio", "float64", "float32"),
      Pair("reciprocal", conv, in_float, "ratio", "float32", "float32-reciprocal"),
      Pair("rounded_bias", conv, float_product, "pipeline", "integer", "rounded-float-bias"),
      Pair("fused_bias", conv, float_product, "pipeline", "rounded-float-bias", "fused-float-bias"),
      Pair("ties", "choose_qparams", "", "rounding", "even", "away"),
      Pair("offset", "choose_qparams", "", "zero_point", "offset-then-round", "round-then-offset"),
      Pair("epsilon", "choose_qparams", "", "degenerate", "one", "one-below-epsilon"),
      Pair("divide", "fake_quant_min_max", "", "scaling", "reciprocal", "divide"),
      Pair("fused", "fake_quant_min_max", "", "scaling", "reciprocal", "reciprocal-fused"),
      Pair("fused", "fake_quant", reciprocal, "zero_point", "before", "fused"),
      Pair("product", "fake_quant", "", "product", "float32", "float64"),
      Pair("ties", "fake_quant_grad", "", "rounding", "even", "away"),
      Pair("zero_point", "fake_quant_grad", "", "given_zero_point", "round", "add-half-truncate"),
  };
}

INSTANTIATE_TEST_SUITE_P(Neighbours, SensitivityTest, testing::ValuesIn(AllPairs()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace qverify
