#include "core/formats/wire.h"

#include <gmock/gmock.h>

namespace qverify {
namespace {

using ::testing::StartsWith;

TEST(Wire, ReadsARequest) {
  const Request request = ParseRequest(
      R"({"id": 18446744073709551616, "profile": "onnx", "op": "quantize", "derived": {"a": 1}, )"
      R"("attrs": {"dtype": "int8"}, "inputs": {"x": 3, "scale": 2}})"
      "\r");
  EXPECT_EQ(request.error, "");
  EXPECT_EQ(request.id, "18446744073709551616");
  EXPECT_EQ(request.profile, "onnx");
  EXPECT_FALSE(request.hello);
  EXPECT_TRUE(request.input->data().inputs.at("x") == Tensor::Scalar(3.0F));
}

TEST(Wire, ReadsAGreeting) {
  const Request request = ParseRequest(R"({"op": "hello"})");
  EXPECT_TRUE(request.hello);
  EXPECT_FALSE(request.input);
  EXPECT_EQ(request.id, "");
  EXPECT_EQ(request.error, "");
}

TEST(Wire, KeepsTheIdOfABadRequest) {
  const std::string deep = std::string(99, '[') + R"({"id": 0})" + std::string(99, ']');
  const std::vector<std::pair<std::string, std::string>> faults = {
      {R"({"op": "nothing", "id": "a"})", "op: unknown operator"},
      {R"({"op": "hello", "profile": 1, "id": "a"})", "profile: must be a string"},
      {R"({"x": {"k": 1, "k": 2}, "id": "a"})", "x: the key 'k' appears twice"},
      {R"({"x": )" + deep + R"(, "id": "a"})", "is nested more than"},
      {R"({"id": "a", "inputs": {"x": [1, )", "bad JSON"},
  };
  for (const auto& [line, fault] : faults) {
    const Request request = ParseRequest(line);
    EXPECT_EQ(request.id, "\"a\"") << line;
    EXPECT_THAT(request.error, StartsWith(fault));
    EXPECT_FALSE(request.hello || request.input);
  }
  EXPECT_THAT(ParseRequest("").error, StartsWith("bad JSON"));
  EXPECT_EQ(ParseRequest("[1]").error, "a case must be a JSON object");
}

TEST(Wire, WritesEachKindOfReply) {
  Reply outputs = Reply::Outputs({{"y", Tensor::OfInts(DType::kInt4, {2}, {-1, 2})}});
  outputs.seconds = 0.25;
  EXPECT_EQ(ReplyJson(outputs, "7"),
            R"({"id": 7, "outputs": {"y": {"dtype": "int4", "shape": [2], "base64": "/wI="}}, )"
            R"("seconds": 0.25})");
  EXPECT_EQ(ReplyJson(Reply::Unsupported("no"), ""), R"({"unsupported": "no"})");
  EXPECT_EQ(ReplyJson(Reply::Error("a\n\xC3"), ""), "{\"error\": \"a\\n\xEF\xBF\xBD\"}");
}

}  // namespace
}  // namespace qverify
