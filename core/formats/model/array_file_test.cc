#include "core/formats/model/array_file.h"

#include <gmock/gmock.h>

#include "core/formats/internal/test_support.h"
#include "core/formats/model/packing.h"
#include "core/formats/npy_writer.h"

namespace qverify::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Packing, TheFirstCodeIsInTheLowestBits) {
  EXPECT_THAT(Unpack(DType::kInt4, {3}, "\x8f\x07").Ints(), ElementsAre(-1, -8, 7));
  EXPECT_THAT(Unpack(DType::kUInt2, {4}, "\xe4").Ints(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(FaultOf([] { Unpack(DType::kInt4, {3}, "\x01"); }), HasSubstr("needs 2 bytes"));
}

TEST(Packing, AByteForEachCodeMayOrMayNotRepeatTheSign) {
  EXPECT_THAT(FromLowBits(DType::kInt4, {2}, "\x0f\xff")->Ints(), ElementsAre(-1, -1));
  EXPECT_FALSE(FromLowBits(DType::kInt4, {1}, "\x1f"));
}

using ArrayFileTest = InScratchFolder;

TEST_F(ArrayFileTest, ConvertsOnlyWhereNoValueChanges) {
  Write("a.npy", NpyBytes(Tensor::OfInts(DType::kInt32, {2}, {-3, 100})));
  const ArrayFile array = ArrayFile::In("a.npy").at(0);
  EXPECT_EQ(array.StoredType(), DType::kInt32);
  EXPECT_EQ(array.Read(DType::kInt8), Tensor::OfInts(DType::kInt8, {2}, {-3, 100}));
  EXPECT_THAT(FaultOf([&] { array.Read(DType::kUInt8); }), HasSubstr("a.npy"));
}

TEST_F(ArrayFileTest, BareBytesTakeTheTypeThatIsAskedFor) {
  Write("a.bin", "\x01\x02\xff\xff");
  const ArrayFile array = ArrayFile::In("a.bin").at(0);
  EXPECT_TRUE(array.is_bare());
  EXPECT_THAT(array.Read(DType::kInt16).Ints(), ElementsAre(0x201, -1));
  EXPECT_THAT(FaultOf([&] { array.Read(DType::kInt64); }), HasSubstr("a.bin"));
}

}  // namespace
}  // namespace qverify::internal
