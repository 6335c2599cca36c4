#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <iterator>
#include <regex>
#include <sstream>
#include <unordered_set>

#include "optimized/api/internal/test_support.h"

namespace qverify::api::internal {
namespace {

using ::testing::ElementsAre;
using Affine = AffineQuantization<float, int8_t>;
using Symmetric = SymmetricQuantization<float, int8_t>;

template <class Real>
class Strategies : public ::testing::Test {};
using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Strategies, Reals);

TYPED_TEST(Strategies, AddTheOffsetBeforeRounding) {
  using Real = TypeParam;
  const AffineQuantization<Real, int8_t> strategy(1, -3);
  EXPECT_THAT(Must(strategy.Quantize(std::vector<Real>{0.5, 3.5, 999, -999, NAN})),
              ElementsAre(-3, 1, 127, -128, -128));
  EXPECT_THAT(Must(strategy.Dequantize(std::vector<int8_t>{-128, 127})), ElementsAre(-125, 130));
}

TYPED_TEST(Strategies, ComeFromRanges) {
  using Real = TypeParam;
  using Wide = SymmetricQuantization<Real, int16_t>;
  const auto affine = Must(AffineQuantization<Real, int8_t>::FromRange(Real(-1.8), 0.5));
  EXPECT_EQ(affine.scale(), (Real(0.5) + Real(1.8)) / 255);
  EXPECT_EQ(affine.offset(), 71);  // Truncated from 71.57.
  EXPECT_EQ(Must(AffineQuantization<Real, uint8_t>::FromRange(10, 510)),
            (AffineQuantization<Real, uint8_t>(2, 0)));
  EXPECT_EQ(Must(Wide::FromRange(-65534, 5)), Wide(2));
  EXPECT_THAT(Must(Wide(2).Quantize(std::vector<Real>{-1e9, 5})), ElementsAre(-32767, 3));
  EXPECT_EQ(Must(Wide::FromRange(0, 0)), Wide(1));
  EXPECT_FALSE(Wide::FromRange(1, 0).ok());
  EXPECT_FALSE(Wide::FromRange(0, INFINITY).ok());
  EXPECT_FALSE(Wide(0).Quantize(std::vector<Real>{1}).ok());
  EXPECT_FALSE(Wide(NAN).Dequantize(std::vector<int16_t>{1}).ok());
}

TYPED_TEST(Strategies, KeepEveryBitThroughJson) {
  using Strategy = SymmetricQuantization<TypeParam, int32_t>;
  for (const double scale : {1.0 / 3, 0x1.5c87fap-84, 1e-44, 3e38, -0.0}) {
    const Strategy strategy(static_cast<TypeParam>(scale));
    const Strategy read = Must(Strategy::FromJson(strategy.ToJson()));
    EXPECT_EQ(read, strategy);
    EXPECT_EQ(std::signbit(read.scale()), std::signbit(scale));
  }
}

TEST(Strategy, ComparesHashesAndPrints) {
  EXPECT_NE(Symmetric(NAN), Symmetric(NAN));
  const std::unordered_set<Affine> set = {{0.0F, 1}, {-0.0F, 1}, {0.0F, 2}, {0.5F, 1}};
  EXPECT_EQ(set.size(), 3);
  std::ostringstream text;
  text << Affine(0.1F, -3) << ' ' << SymmetricQuantization<double, int16_t>(2);
  EXPECT_EQ(text.str(),
            "AffineQuantization<float32, int8>(scale 0.1, offset -3) "
            "SymmetricQuantization<float64, int16>(scale 2)");
}

TEST(BurnJson, HasSerdesForms) {
  EXPECT_EQ(Affine(0.5F, 3).ToJson(), R"({"scale":0.5,"offset":3,"_a":null})");
  EXPECT_EQ(Symmetric(NAN).ToJson(), R"({"scale":null,"_q":null})");
  const std::string text = R"({"PerTensorSymmetricInt8":{"scale":2.0,"_q":null}})";
  EXPECT_EQ(ToBurnJson(Symmetric(2)), text);
  EXPECT_EQ(std::get<Symmetric>(Must(StrategyFromBurnJson(text))), Symmetric(2));
}

TEST(BurnJson, CarriesTensorData) {
  const std::string text = R"({"bytes":[128,255,3],"shape":[1,3],"dtype":{"QFloat":)"
                           R"({"PerTensorAffineInt8":{"scale":0.5,"offset":-1,"_a":null}}}})";
  const QuantizedTensor tensor = Must(QuantizedTensor::FromData(Must(DataFromBurnJson(text))));
  EXPECT_TRUE(Must(tensor.Dequantize()) == Floats({-63.5F, 0, 2}, {1, 3}));
  EXPECT_EQ(Must(ToBurnJson(tensor.ToData())), text);
  QuantizedData channels = tensor.ToData();
  channels.scheme = channels.scheme.PerChannel(0);
  EXPECT_EQ(ToBurnJson(channels).status().code(), Status::Code::kUnsupported);
}

// JSON has many spellings of one number.
std::string WithScaleInBits(const std::string& text) {
  std::smatch scale;
  if (!std::regex_search(text, scale, std::regex(R"("scale":([^,]*))"))) return text;
  const auto bits = std::bit_cast<uint32_t>(std::stof(scale[1]));
  return scale.prefix().str() + std::to_string(bits) + scale.suffix().str();
}

// Burn wrote these and read them back. So where we write the same, it reads ours too.
TEST(BurnJson, GoesBothWaysWithBurn) {
  std::ifstream file(QVERIFY_SOURCE_DIR "/testdata/burn_serialized.txt");
  int tensors = 0;
  std::string strategy;
  std::string data;
  std::string values;
  for (; getline(file, strategy) && getline(file, data) && getline(file, values); ++tensors) {
    EXPECT_EQ(WithScaleInBits(ToBurnJson(Must(StrategyFromBurnJson(strategy)))),
              WithScaleInBits(strategy));
    const QuantizedTensor tensor = Must(QuantizedTensor::FromData(Must(DataFromBurnJson(data))));
    EXPECT_EQ(WithScaleInBits(Must(ToBurnJson(tensor.ToData()))), WithScaleInBits(data));
    std::istringstream words(values);
    const std::vector<uint64_t> bits(std::istream_iterator<uint64_t>(words), {});
    EXPECT_EQ(Must(tensor.Dequantize()), Tensor::OfBits(DType::kFloat32, {2, 3}, bits));
  }
  EXPECT_EQ(tensors, 18);
}

TEST(BurnJson, RefusesWhatSerdeWould) {
  EXPECT_FALSE(Symmetric::FromJson(Affine(1, 2).ToJson()).ok());
  for (const char* text :
       {"", "[]", R"({"scale":null,"offset":0,"_a":null})", R"({"scale":1.0,"_a":null})",
        R"({"scale":"1","offset":0,"_a":null})", R"({"scale":1.0,"offset":128,"_a":null})"}) {
    EXPECT_FALSE(Affine::FromJson(text).ok()) << text;
  }
  EXPECT_FALSE(StrategyFromBurnJson(R"({"PerBlock":{"scale":1.0,"_q":null}})").ok());
  const std::string dtype = R"(,"dtype":{"QFloat":)" + ToBurnJson(Symmetric(1)) + "}}";
  EXPECT_TRUE(DataFromBurnJson(R"({"bytes":[1],"shape":[1])" + dtype).ok());
  EXPECT_FALSE(DataFromBurnJson(R"({"bytes":[1],"shape":[2])" + dtype).ok());
  EXPECT_FALSE(DataFromBurnJson(R"({"bytes":[256],"shape":[1])" + dtype).ok());
  EXPECT_FALSE(DataFromBurnJson(R"({"bytes":[1],"shape":[1],"dtype":"I8"})").ok());
}

}  // namespace
}  // namespace qverify::api::internal
