#include "core/formats/internal/tensor_json.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "core/formats/internal/base64.h"
#include "core/formats/internal/test_support.h"

namespace qverify::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using TensorFiles = InScratchFolder;

Tensor Read(const std::string& text) { return ReadTensor(ParseJson(text), {}); }
Tensor Bare(const std::string& text, DType dtype) { return ReadBareTensor(ParseJson(text), dtype); }
std::string Fault(const std::string& text) {
  return FaultOf([&] { Read(text); });
}

// A .npy file. `fields` is the inside of its dictionary.
std::string Npy(const std::string& fields, const std::string& data, char version = 1) {
  const std::string header = "{" + fields + "}   \n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

std::string Fields(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", ";
}

template <class T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST(TensorJson, RoundsFloatsOnceFromTheirText) {
  EXPECT_EQ(Bare("7.038531e-26", DType::kFloat32).FloatAt(0), 0x1.5c87fap-84);
  // Just above a tie, by less than a double can tell.
  EXPECT_EQ(Bare("16777217.0000000000001", DType::kFloat32).FloatAt(0), 16777218);
  EXPECT_EQ(Bare("2049.00000000000000001", DType::kFloat16).FloatAt(0), 2050);
  EXPECT_EQ(Bare("1152921573326323713", DType::kFloat32).FloatAt(0), 0x1.000002p60);
}

TEST(TensorJson, ReadsEverySpecialFloat) {
  const Tensor tensor = Bare(
      R"([-0, -0.0, "-0.0", 0, "inf", "-inf", "nan", "0x1.8p-3", 1e39, 1e-400])", DType::kFloat32);
  std::vector<uint64_t> bits(tensor.size());
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = tensor.BitsAt(i);
  EXPECT_THAT(bits, ElementsAre(0x80000000, 0x80000000, 0x80000000, 0, 0x7F800000, 0xFF800000,
                                0x7FC00000, 0x3E400000, 0x7F800000, 0));
}

TEST(TensorJson, TakesOnlyExactIntegers) {
  EXPECT_THAT(Bare("[3.0, 0.3e1, -1200E-2, -0, 0e-9999999999999999999999, 9007199254740993.0, "
                   "-9223372036854775808]",
                   DType::kInt64)
                  .Ints(),
              ElementsAre(3, 3, -12, 0, 0, 9007199254740993, std::numeric_limits<int64_t>::min()));
  for (const char* text : {"0.5", "3.0000000000000000001", "9223372036854775808", "1e19", "1e-400",
                           "1e-9999999999999999999999", "true", "\"3\"", "null"}) {
    EXPECT_THAT(FaultOf([&] { Bare(text, DType::kInt64); }), HasSubstr("must be an integer"));
  }
}

TEST(TensorJson, NamesWhatIsWrong) {
  const std::string pair = R"({"dtype": "INT4", "shape": [2], )";
  const std::vector<std::pair<std::string, std::string>> faults = {
      {pair + R"("values": [1, 8]})", "values: element 1 is 8, outside int4's range"},
      {pair + R"("values": [1]})", "values: shape [2] needs 2 values, but there are 1"},
      {pair + R"("values": [[1, 2]]})", "values: must be a flat list"},
      {pair + R"("value": [1, 2]})", "unknown key 'value'"},
      {pair + R"("values": [1, 2], "base64": "AQI="})", "exactly one of"},
      {pair + R"("values": null})", "exactly one of"},
      {pair + R"("base64": "AQ8="})", "base64: element 1 is 15"},
      {pair + R"("base64": "AQ=="})", "needs 2 bytes, but there are 1"},
      {pair + R"("base64": "A QI"})", "base64: character 1 is not base64"},
      {pair + R"("base64": "AQ==AQ=="})", "base64: character 2 is not base64"},
      {pair + R"("base64": "AQJ="})", "base64: ends in the middle of a byte"},
      {pair + R"("base64": "AQIDA"})", "base64: ends in the middle of a byte"},
      {R"({"shape": [], "values": [1]})", "dtype: is required"},
      {R"({"dtype": "int8", "values": [1]})", "shape: is required"},
      {R"({"dtype": "float64", "shape": [], "values": [1]})", "dtype: unknown type 'float64'"},
      {R"({"dtype": "float32", "shape": [], "values": ["1x"]})", "element 0 must be a number"},
      {R"({"dtype": "int8", "shape": [-1], "values": []})", "is negative"},
      {R"({"dtype": "int8", "shape": [4294967296, 4294967296], "base64": ""})", "over the limit"},
  };
  for (const auto& [text, fault] : faults) EXPECT_THAT(Fault(text), HasSubstr(fault)) << text;
}

TEST(Base64, MatchesKnownTexts) {
  const std::vector<std::pair<std::string, std::string>> known = {
      {"", ""}, {"M", "TQ=="}, {"Ma", "TWE="}, {"Man", "TWFu"}, {"\xFB\xFF\xBF\x01", "+/+/AQ=="}};
  for (const auto& [plain, text] : known) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(plain));
    EXPECT_EQ(EncodeBase64(bytes), text);
    EXPECT_TRUE(std::ranges::equal(DecodeBase64(text), bytes));
    EXPECT_TRUE(std::ranges::equal(DecodeBase64(text.substr(0, text.find('='))), bytes));
  }
}

TEST(TensorJson, RoundTripsEveryTypeBitForBit) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const DTypeInfo& info : kDTypes) {
    for (const int64_t size : {0, 1, 2, 3, 7, 100, 300}) {
      std::vector<uint64_t> bits(static_cast<size_t>(size));
      for (uint64_t& pattern : bits) pattern = random() % (info.bits < 8 ? 2 : ~uint64_t{0});
      const Tensor tensor = Tensor::OfBits(info.dtype, {1, size}, bits);
      EXPECT_TRUE(Read(ReadableTensorJson(tensor)) == tensor) << info.name << size;
      EXPECT_TRUE(Read(Base64TensorJson(tensor)) == tensor) << info.name << size;
    }
  }
}

TEST(TensorJson, WritesValuesUnlessBitsWouldBeLost) {
  EXPECT_EQ(ReadableTensorJson(Bare(R"([0.1, -0, "nan", "-inf"])", DType::kFloat32)),
            R"({"dtype": "float32", "shape": [4], "values": [0.1, "-0.0", "nan", "-inf"]})");
  EXPECT_EQ(ReadableTensorJson(Tensor::OfBits(DType::kFloat32, {}, {0xFFC00001})),
            R"({"dtype": "float32", "shape": [], "base64": "AQDA/w=="})");
}

TEST(TensorJson, WritesFloatsThatSurviveADetourThroughDouble) {
  std::vector<float> values = {0x1.5c87fap-84F, -0x1.5c87fap-84F, 0x1.5c87fcp-84F};
  for (uint32_t bits = 1; bits < 0x7F800000; bits += 104729) {
    values.push_back(std::bit_cast<float>(bits));
  }
  for (const float value : values) {
    const std::string text = FloatJson(value);
    ASSERT_EQ(static_cast<float>(std::strtod(text.c_str(), nullptr)), value) << text;
    ASSERT_EQ(ParseJson(text).AsFloat(DType::kFloat32), value) << text;
  }
}

TEST_F(TensorFiles, ReadsRawBytesOfTheRightSizeOnly) {
  Write("x.bin", BytesOf<int16_t>({1, -2}));
  EXPECT_THAT(Read(R"({"dtype": "int16", "shape": [2], "raw": "x.bin"})").Ints(),
              ElementsAre(1, -2));
  const std::string scalar = R"({"dtype": "int16", "shape": [], "raw": )";
  EXPECT_THAT(Fault(scalar + R"("x.bin"})"), HasSubstr("needs 2 bytes, but there are 4"));
  EXPECT_THAT(Fault(scalar + R"("y.bin"})"), HasSubstr("raw: y.bin: cannot be read"));
  EXPECT_THAT(Fault(scalar + R"("."})"), HasSubstr("is a directory"));
  EXPECT_THAT(Fault(scalar + R"("x.bin\u0000y"})"), HasSubstr("is not a file name"));
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  EXPECT_THAT(Fault(scalar + R"("pipe"})"), HasSubstr("is not a regular file"));
}

TEST_F(TensorFiles, ReadsEveryNpyVersionAndOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    Write("x.npy", Npy(Fields("<f4", "()"), BytesOf<float>({1.5F}), version));
    EXPECT_TRUE(Read(R"({"npy": "x.npy"})") == Tensor::Scalar(1.5F));
  }
  Write("x.npy", Npy(Fields(">i2", "(2,)"), "\x01\x02\xFF\xFE"));
  EXPECT_THAT(Read(R"({"npy": "x.npy"})").Ints(), ElementsAre(258, -2));
  const std::string columns = BytesOf<uint8_t>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11});
  Write("x.npy", Npy(Fields("|u1", "(2, 3, 2)", true), columns));
  EXPECT_TRUE(Read(R"({"npy": "x.npy"})") ==
              Tensor::OfInts(DType::kUInt8, {2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  Write("x.npy", Npy(Fields("<V2", "(1,)"), "\xC0\x3F"));
  EXPECT_THAT(Read(R"({"npy": "x.npy", "dtype": "bfloat16"})").Floats(), ElementsAre(1.5));
}

TEST_F(TensorFiles, ConvertsNpyOnlyWhereNothingChanges) {
  const auto as = [](const std::string& dtype) {
    return R"({"npy": "x.npy", "dtype": ")" + dtype + "\"}";
  };
  Write("x.npy", Npy(Fields("<f8", "(2,)"), BytesOf<double>({-3, 2049})));
  EXPECT_THAT(Read(as("float32")).Floats(), ElementsAre(-3, 2049));
  EXPECT_THAT(Read(as("int16")).Ints(), ElementsAre(-3, 2049));
  EXPECT_THAT(Fault(as("float16")), HasSubstr("element 1 is 2049, which float16 cannot hold"));
  EXPECT_THAT(Fault(R"({"npy": "x.npy"})"), HasSubstr("needs a dtype"));
  Write("x.npy", Npy(Fields("<i8", "(2,)"), BytesOf<int64_t>({-8, 7})));
  EXPECT_THAT(Read(as("int4")).Ints(), ElementsAre(-8, 7));
  EXPECT_THAT(Fault(as("uint8")), HasSubstr("element 0 is -8"));
  Write("x.npy", Npy(Fields("<i8", "()"), BytesOf<int64_t>({(int64_t{1} << 60) + 1})));
  EXPECT_THAT(Fault(as("float32")), HasSubstr("cannot hold exactly"));
  Write("x.npy", Npy(Fields("<u8", "()"), BytesOf<int64_t>({-1})));
  EXPECT_THAT(Fault(as("int64")), HasSubstr("is 18446744073709551615"));
  Write("x.npy", Npy(Fields("<u2", "()"), BytesOf<uint16_t>({0x4000})));
  EXPECT_THAT(Fault(as("bfloat16")), HasSubstr("the values or the bits"));
  EXPECT_THAT(Fault(R"({"npy": "x.npy", "shape": [1]})"), HasSubstr("has shape [], not [1]"));
}

TEST_F(TensorFiles, RefusesBadNpy) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"PK\x03\x04 an archive", "is not a .npy file"},
      {Npy(Fields("|O", "(1,)"), "pickle"), "pickled"},
      {Npy(Fields("<c8", "()"), "12345678"), "unsupported NumPy type '<c8'"},
      {Npy("'descr': [('a', '<i4')]", ""), "holds records"},
      {Npy(Fields("|i1", "(2,)"), "123"), "needs 2 bytes, but there are 3"},
      {Npy(Fields("<i8", "(268435456,)"), ""), "but there are 0"},
      {Npy(Fields("|i1", "(99999999999999999999,)"), ""), "malformed"},
      {Npy("'descr': '|i1', 'shape': ()", "1"), "malformed"},
      {Npy(Fields("|i1", "()"), "1", 4), "version 4.0"},
  };
  for (const auto& [content, fault] : faults) {
    Write("x.npy", content);
    EXPECT_THAT(Fault(R"({"npy": "x.npy"})"), HasSubstr(fault));
  }
  const std::string whole = Npy(Fields("<i2", "(1, 2)"), "1234");
  for (size_t size = 0; size < whole.size(); ++size) {
    Write("x.npy", whole.substr(0, size));
    EXPECT_THAT(Fault(R"({"npy": "x.npy"})"), HasSubstr("npy: x.npy: ")) << size;
  }
}

}  // namespace
}  // namespace qverify::internal
