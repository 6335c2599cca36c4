#include "core/formats/model/model_file.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "core/formats/case_file.h"
#include "core/formats/internal/test_support.h"
#include "core/formats/model/dump.h"
#include "core/operator.h"
#include "reference/reference.h"

namespace qverify::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kModels = QVERIFY_SOURCE_DIR "/testdata/models/";

Model Open(const std::filesystem::path& path) {
  return ReadModel(kModels / path, *reference::MakeImplementation());
}

// The recorded cases were taken from each runtime's own view of the model. They have no CONV_2D.
TEST(Tflite, EachLayerGivesTheRecordedOutputOnTheRecordedInput) {
  for (const std::string name : {"unet_int8", "unet_16x8", "unet_uint8io"}) {
    std::vector<Layer> layers = Open(name + ".tflite").layers;
    std::erase_if(
        layers, [](const Layer& layer) { return !layer.is_covered() || layer.kind == "CONV_2D"; });
    CaseReader reader(kModels / std::filesystem::path(name + ".jsonl"));
    for (const Layer& layer : layers) {
      const CaseRecord record = reader.Next().value();
      ASSERT_EQ(record.name, name + "-" + layer.name);
      const Case input = layer.CaseOn({DataOf(record.input->data())});
      EXPECT_EQ(
          reference::MakeImplementation()->Run(input, *BuiltinProfile(record.profile)).outputs,
          record.outputs)
          << record.name;
    }
    EXPECT_FALSE(reader.Next());
  }
}

TEST(Tflite, AnOddLayerIsListedAndRefusesNoOther) {
  std::vector<std::string> reasons;
  for (const Layer& layer : Open("layers/odd_layers.tflite").layers)
    reasons.push_back(layer.not_covered);
  EXPECT_THAT(reasons, testing::UnorderedElementsAre("", HasSubstr("must be finite"),
                                                     HasSubstr("over the limit")));
}

TEST(Tflite, TellsWhatOnlyMovesData) {
  for (const Layer& layer : Open("unet_int8.tflite").layers) {
    EXPECT_EQ(layer.computes, layer.kind != "CONCATENATION") << layer.name;
    EXPECT_EQ(layer.multiply_adds > 0, layer.kind.find("CONV") != std::string::npos) << layer.name;
  }
}

// Protobuf fields whose numbers are below 16, and whose lengths are below 2^14.
std::string Field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size() | 0x80),
                     static_cast<char>(bytes.size() >> 7)} +
         bytes;
}

std::string Field(int number, int small) {
  return {static_cast<char>(number << 3), static_cast<char>(small)};
}

// A QuantizeLinear of x, float32 [N, 3], by the scale 0.5 and the uint8 zero point 7.
std::string QuantizingModel(const std::string& node_inputs) {
  const std::string type =
      Field(1, Field(1, 1) + Field(2, Field(1, Field(2, "N")) + Field(1, Field(1, 3))));
  const std::string graph =
      Field(1, node_inputs + Field(2, "y") + Field(4, "QuantizeLinear")) +
      Field(5, Field(2, 1) + Field(8, "s") + Field(9, std::string("\0\0\0\x3f", 4))) +
      Field(5, Field(2, 2) + Field(8, "z") + Field(5, 7)) +
      Field(11, Field(1, "x") + Field(2, type)) + Field(12, Field(1, "y"));
  return Field(7, graph) + Field(8, Field(2, 21));
}

class ModelFileTest : public InScratchFolder {
 protected:
  static Model Read(const std::string& name, const std::string& bytes) {
    Write(name, bytes);
    return Open(std::filesystem::absolute(name));
  }
};

TEST_F(ModelFileTest, AnOnnxNodeBecomesACaseWithItsConstants) {
  const Model model =
      Read("m.onnx", QuantizingModel(Field(1, "x") + Field(1, "s") + Field(1, "z")));
  ASSERT_EQ(model.layers.size(), 1);
  EXPECT_THAT(*model.inputs.at(0).shape, ElementsAre(kOpenExtent, 3));
  const auto op = std::get<QuantizeOp>(model.layers[0].UsualCase().operation());
  EXPECT_THAT(op.x.shape(), ElementsAre(1, 3));
  EXPECT_THAT(op.scale.Floats(), ElementsAre(0.5));
  EXPECT_THAT(op.zero_point.Ints(), ElementsAre(7));
  EXPECT_EQ(op.output.dtype, DType::kUInt8);
}

TEST_F(ModelFileTest, AComputedScaleLeavesAnOnnxNodeNotCovered) {
  const Model model = Read("m.onnx", QuantizingModel(Field(1, "x") + Field(1, "x")));
  EXPECT_THAT(model.layers.at(0).not_covered, HasSubstr("scale"));
}

TEST_F(ModelFileTest, AFileThatIsCutShortIsRefusedByName) {
  for (const std::string name : {"unet_int8.tflite", "decoder_qdq.onnx"}) {
    std::ifstream file(kModels / std::filesystem::path(name), std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    for (size_t size = 1; size < bytes.size(); size *= 2)
      EXPECT_THAT(FaultOf([&] { Read(name, bytes.substr(0, size)); }), HasSubstr(name)) << size;
  }
}

TEST(Dump, MatchesEachArrayOfAnArchiveToItsTensor) {
  const Model model = Open("unet_int8.tflite");
  const Dump dump = OpenDump(kModels / std::filesystem::path("unet_int8.reference.npz"), model);
  for (const Layer& layer : model.layers) {
    const ModelTensor& output = layer.outputs.front();
    EXPECT_TRUE(Meets(dump.arrays.at(output.name).Read(output.dtype).shape(), *output.shape))
        << output.name;
  }
}

}  // namespace
}  // namespace qverify::internal
