// The reference against everything that was recorded from the real frameworks.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "core/formats/case_file.h"
#include "properties/judge/judge.h"
#include "reference/error_bound.h"
#include "reference/reference.h"

namespace qverify::reference {
namespace {

namespace fs = std::filesystem;

std::set<std::string> RecordedFiles() {
  std::set<std::string> paths;
  for (const auto& entry : fs::recursive_directory_iterator(QVERIFY_SOURCE_DIR "/testdata")) {
    const bool is_of_a_release =
        entry.path().string().find("/testdata/releases/") != std::string::npos;
    if (entry.path().extension() == ".jsonl" && !is_of_a_release)
      paths.insert(entry.path().string());
  }
  return paths;
}

// `outputs` with one bit of one element of its first tensor flipped.
Tensors Spoilt(Tensors outputs, const ExpectedTensor& expected, size_t index) {
  Tensor& tensor = outputs.at(expected.name);
  std::vector<uint64_t> bits(tensor.size());
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = tensor.BitsAt(i);
  // Any NaN equals any other, so a NaN must become a number.
  bits[index] = tensor.TextAt(index) == "nan" ? 0 : bits[index] ^ 1;
  tensor = Tensor::OfBits(tensor.dtype(), tensor.shape(), bits);
  return outputs;
}

class RecordedVectors : public testing::TestWithParam<std::string> {};

TEST_P(RecordedVectors, AreReproducedWithinTheErrorBoundAndFailWhenSpoilt) {
  CaseReader reader(GetParam());
  size_t cases = 0;
  while (const std::optional<CaseRecord> record = reader.Next()) {
    SCOPED_TRACE(record->where);
    ++cases;
    const ProfilePtr profile = BuiltinProfile(record->profile);
    const auto result = Expect(*record->input, *profile);
    ASSERT_TRUE(std::holds_alternative<Expectation>(result)) << std::get<Unsupported>(result).why;
    const auto& expectation = std::get<Expectation>(result);
    const Judgement judgement = Judge(expectation, *record->outputs);
    ASSERT_EQ(judgement.verdict, CaseVerdict::kPassed) << judgement.reason;
    EXPECT_EQ(judgement.elements.undefined, expectation.under_nan_scales)
        << expectation.undefined_because;

    const auto error = MeasureError(*record->input, *profile, expectation, *record->outputs);
    if (error && !judgement.defect_seen) {
      EXPECT_LE(error->seen, error->bound);
    }

    for (const ExpectedTensor& expected : expectation.outputs) {
      const size_t index = cases % expected.value.size();
      if (expected.allowed[index] != Allowed::kExact || judgement.elements.either > 0) continue;
      EXPECT_EQ(Judge(expectation, Spoilt(*record->outputs, expected, index)).verdict,
                CaseVerdict::kFailed);
    }
  }
  EXPECT_GT(cases, 0);
}

INSTANTIATE_TEST_SUITE_P(, RecordedVectors, testing::ValuesIn(RecordedFiles()),
                         [](const testing::TestParamInfo<std::string>& file) {
                           std::string name = fs::path(file.param).stem().string();
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace qverify::reference
