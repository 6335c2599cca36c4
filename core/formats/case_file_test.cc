#include "core/formats/case_file.h"

#include <gmock/gmock.h>

#include <array>
#include <cstdio>

#include "core/formats/internal/test_support.h"

namespace qverify {
namespace {

using internal::FaultOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using CaseFiles = internal::InScratchFolder;

// A valid case, with `more` among its keys.
std::string Quantize(const std::string& more = "") {
  return R"({"op": "quantize", "attrs": {"dtype": "UInt8"}, "inputs": {"x": [1, 2], "scale": 0.5})" +
         (more.empty() ? "" : ", " + more) + "}";
}

std::vector<std::string> Places(const std::string& path) {
  CaseReader reader(path);
  std::vector<std::string> places;
  while (const std::optional<CaseRecord> record = reader.Next()) places.push_back(record->where);
  return places;
}

TEST(CaseJson, WritesBackAllThatWasRead) {
  const std::string text =
      R"({"op": "quantize", "name": "a \"b\"", "profile": "onnx", "source": "é", )"
      R"("tags": ["t", "u"], "attrs": {"dtype": "uint8", "qmin": 0, "qmax": 255}, "inputs": )"
      R"({"x": {"dtype": "float16", "shape": [2], "values": [0.25, "inf"]}, )"
      R"("scale": {"dtype": "float32", "shape": [], "values": [0.1]}}, )"
      R"("outputs": {"y": {"dtype": "uint8", "shape": [2], "values": [2, 255]}}, )"
      R"("id": null, "more": {"z": [1.50, -0, 123456789012345678901234567890], "a": true}})";
  const CaseRecord record = ParseCase(text);
  EXPECT_EQ(record.name, "a \"b\"");
  EXPECT_EQ(record.profile, "onnx");
  EXPECT_THAT(record.tags, ElementsAre("t", "u"));
  EXPECT_EQ(CaseJson(record), text);
}

TEST(CaseJson, KeepsExtrasOnOneLineAndRefusesBadOnes) {
  CaseRecord record = ParseCase(Quantize());
  record.extra = {{"note", "[1,\n 2]"}, {"text", JsonString("a\n\xFF")}};
  EXPECT_THAT(CaseJson(record), HasSubstr("\"note\": [1, 2], \"text\": \"a\\n\xEF\xBF\xBD\"}"));
  record.extra = {{"note", "plain words"}};
  EXPECT_THAT(FaultOf([&] { CaseJson(record); }), StartsWith("note: bad JSON"));
  record.extra = {{"inputs", "{}"}};
  EXPECT_THAT(FaultOf([&] { CaseJson(record); }), StartsWith("inputs: is a key of"));
}

TEST(ParseCase, GivesBareValuesTheirUsualTypes) {
  const CaseRecord record = ParseCase(
      R"({"op": "fake_quant_grad", "name": null, "outputs": null, "version": 1, "attrs": )"
      R"({"qmin": 0, "qmax": 9, "axis": null, "grad_factor": 7.038531e-26}, )"
      R"("inputs": {"gradients": [1], "x": ["nan"], "scale": 2, "zero_point": 3}})");
  const CaseData& data = record.input->data();
  EXPECT_TRUE(data.inputs.at("scale") == Tensor::Scalar(2.0F));
  EXPECT_TRUE(data.inputs.at("zero_point") == Tensor::Scalar(3));
  EXPECT_EQ(std::get<float>(data.attrs.at("grad_factor")), 0x1.5c87fap-84F);
  EXPECT_FALSE(record.outputs);
  EXPECT_TRUE(ParseCase(CaseJson(record)).input->data() == data);
}

TEST(ParseCase, ShapesBareOutputsAndKeepsWrongOnes) {
  const auto y = [](const std::string& text) {
    return ParseCase(R"({"op": "quantize", "attrs": {"dtype": "int4"}, "inputs": {"scale": 1, )"
                     R"("x": {"dtype": "float32", "shape": [2, 1], "values": [1, 2]}}, )"
                     R"("outputs": {"y": )" +
                     text + "}}")
        .outputs->at("y");
  };
  EXPECT_TRUE(y("[1, 2]") == Tensor::OfInts(DType::kInt4, {2, 1}, {1, 2}));
  EXPECT_TRUE(y("[1, 2, 3]") == Tensor::OfInts(DType::kInt4, {3}, {1, 2, 3}));
  EXPECT_TRUE(y(R"({"dtype": "int8", "shape": [2], "values": [1, 2]})") ==
              Tensor::OfInts(DType::kInt8, {2}, {1, 2}));
}

TEST(ParseCase, KeepsInvalidCases) {
  const std::string text =
      R"({"op": "quantize", "invalid": true, "attrs": {"dtype": "int8"}, "inputs": {"x": 1}})";
  const CaseRecord refused = ParseCase(text);
  EXPECT_FALSE(refused.input);
  EXPECT_EQ(refused.refusal, "inputs.scale: is required");
  EXPECT_EQ(CaseJson(refused), text);

  const CaseRecord accepted = ParseCase(Quantize(R"("invalid": true)"));
  EXPECT_TRUE(accepted.invalid);
  EXPECT_TRUE(accepted.input);
}

TEST(ParseCase, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"7", "a case must be a JSON object"},
      {"{}", "op: is required"},
      {R"({"op": "quantise"})", "op: unknown operator 'quantise'"},
      {R"({"op": "quantize"})", "inputs: is required"},
      {R"({"op": "quantize", "inputs": []})", "inputs: must be an object, not a list"},
      {R"({"op": "quantize", "inputs": {"scales": null}})", "inputs: unknown input 'scales'"},
      {R"({"op": "quantize", "attrs": {"axes": null}})", "attrs: unknown attribute 'axes'"},
      {R"({"op": "quantize", "attrs": {"axis": 0.5}})", "attrs.axis: must be an integer"},
      {R"({"op": "quantize", "inputs": {"x": 1, "x": 1}})", "inputs: the key 'x' appears twice"},
      {R"({"op": "quantize", "inputs": {"x": true}})", "inputs.x: must be a number, not 'true'"},
      {R"({"op": "dequantize", "inputs": {"x": [1]}})", "inputs.x: must name its type"},
      {R"({"version": 2, "name": 5})", "version: is 2, but this release reads only version 1"},
      {R"({"x": NaN})", "bad JSON at column 7: write NaN and Infinity as the strings"},
      {R"({"x": -Infinity})", "bad JSON at column 8: write NaN and Infinity as the strings"},
      {R"({"x": 1e999})", "bad JSON at column 11: a number is beyond float64"},
      {"{\"x\": \"\xFF\"}", "bad JSON at column 8: invalid string: ill-formed UTF-8"},
      {std::string("{}\0{", 4), "bad JSON at column 3: a zero byte"},
      {std::string(100000, '['), "is nested more than 64 deep"},
      {Quantize() + "x", "bad JSON"},
      {Quantize(R"("op": "quantize")"), "the key 'op' appears twice"},
      {Quantize(R"("profile": 5)"), "profile: must be a string"},
      {Quantize(R"("tags": [5])"), "tags: must be a string"},
      {Quantize(R"("invalid": 1)"), "invalid: must be true or false"},
      {Quantize(R"("invalid": true, "outputs": {})"), "outputs: an invalid case has none"},
      {Quantize(R"("outputs": {"z": 1})"), "outputs.z: unknown output 'z'"},
      {Quantize(R"("outputs": {"y": [1, 256]})"), "outputs.y: element 1 is 256"},
  };
  for (const auto& [text, fault] : faults) {
    EXPECT_THAT(FaultOf([&text = text] { ParseCase(text); }), StartsWith(fault));
  }
}

TEST_F(CaseFiles, ReadsLinesAsEditorsLeaveThem) {
  Write("a.jsonl", "\xEF\xBB\xBF" + Quantize() + "\r\n \r\n\n" + Quantize());
  EXPECT_THAT(Places("a.jsonl"), ElementsAre("a.jsonl:1", "a.jsonl:4"));
  Write("a.jsonl", "\n");
  EXPECT_THAT(Places("a.jsonl"), IsEmpty());
}

TEST_F(CaseFiles, ReadsOneCaseOrAnArray) {
  const std::string tall = Quantize("\n\"name\": \"}\\\"{\\\\\"\n");
  Write("a.json", "\n" + tall + "\n");
  EXPECT_THAT(Places("a.json"), ElementsAre("a.json:2"));
  Write("a.json", "[\n" + tall + " ,\n" + tall + "]\n");
  EXPECT_THAT(Places("a.json"), ElementsAre("a.json:2", "a.json:5"));
  Write("a.json", "[ ]");
  EXPECT_THAT(Places("a.json"), IsEmpty());
}

TEST_F(CaseFiles, ReadsStandardInput) {
  Write("piped", Quantize() + "\n" + Quantize() + "\n");
  ASSERT_NE(std::freopen("piped", "r", stdin), nullptr);
  EXPECT_THAT(Places("-"), ElementsAre("<stdin>:1", "<stdin>:2"));
}

TEST_F(CaseFiles, FindsTensorsBesideTheCaseFile) {
  std::filesystem::create_directory("cases");
  Write("cases/x.bin", "\x05");
  Write("cases/a.jsonl", R"({"op": "dequantize", "inputs": {"scale": 1, )"
                         R"("x": {"dtype": "int8", "shape": [], "raw": "x.bin"}}})");
  EXPECT_EQ(CaseReader("cases/a.jsonl").Next()->input->data().inputs.at("x").IntAt(0), 5);
}

TEST_F(CaseFiles, NamesThePlaceOfAFault) {
  const std::string good = Quantize() + "\n";
  const std::vector<std::array<std::string, 3>> faults = {
      {"a.jsonl", good + "{\"op\": \n" + good, "a.jsonl:2: bad JSON at column 8"},
      {"a.jsonl", good + R"({"op": "\u001b"})", "a.jsonl:2: op: unknown operator '\\x1b'"},
      {"a.jsonl", "{\n}", "a.jsonl:1: a case on several lines belongs in a .json file"},
      {"a.jsonl", "[" + good + "]", "a.jsonl:1: an array of cases belongs in a .json file"},
      {"a.jsonl", "\xFF\xFE{", "a.jsonl:1: is not UTF-8 text"},
      {"a.jsonl", good + std::string(9, '\0'), "a.jsonl:2: is not UTF-8 text"},
      {"a.json", "\n{\n\"op\" 1}", "a.json:2: bad JSON at line 3, column 6"},
      {"a.json", "[" + good + good + "]", "a.json:2: a case must be followed by ',' or ']'"},
      {"a.json", "[" + good + ",]", "a.json:2: a case must be a JSON object"},
      {"a.json", "[" + good + "]" + good, "a.json:2: text follows the array of cases"},
  };
  for (const auto& fault : faults) {
    Write(fault[0], fault[1]);
    EXPECT_THAT(FaultOf([&] { Places(fault[0]); }), StartsWith(fault[2]));
  }
  EXPECT_THAT(FaultOf([] { Places("b.json"); }), StartsWith("b.json: cannot be read: No such"));
  EXPECT_EQ(FaultOf([] { Places("."); }), ".: is a directory, not a file");
}

TEST_F(CaseFiles, NoticesEveryTruncation) {
  const std::string whole = "[" + Quantize() + ",\n" + Quantize() + "]";
  for (size_t size = 1; size < whole.size(); ++size) {
    Write("a.json", whole.substr(0, size));
    EXPECT_THAT(FaultOf([] { Places("a.json"); }), StartsWith("a.json:")) << size;
  }
}

}  // namespace
}  // namespace qverify
