#include "core/formats/model/protobuf.h"

#include <gmock/gmock.h>

#include <string_view>

#include "core/formats/internal/test_support.h"

namespace qverify::internal {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Protobuf, ReadsRepeatedNumbersPackedOrNot) {
  // Field 1: 150 alone, then 1 and 2 packed. Field 2: -1, which takes ten bytes.
  const Message message(
      "\x08\x96\x01\x0a\x02\x01\x02\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"sv);
  EXPECT_THAT(message.Ints(1), ElementsAre(150, 1, 2));
  EXPECT_EQ(message.Int(1), 2);
  EXPECT_EQ(message.Int(2), -1);
  EXPECT_EQ(message.Int(3), std::nullopt);
}

TEST(Protobuf, StepsOverFieldsOfEveryWidth) {
  // A double, the float 1, and a message that holds the text "hi".
  const Message message("\x09\0\0\0\0\0\0\0\0\x15\0\0\x80\x3f\x1a\x04\x0a\x02hi"sv);
  EXPECT_THAT(message.FloatBits(2), ElementsAre(0x3f800000));
  EXPECT_EQ(message.Child(3).Text(1), "hi");
  EXPECT_EQ(message.Child(4).Text(1), "");
}

TEST(Protobuf, RefusesWhatIsCutShortOrHasNoMeaning) {
  for (const std::string_view bytes :
       {"\x08"sv, "\x08\x80"sv, "\x0a\x05hi"sv, "\x0b"sv, "\0\0"sv, "\x0d\0\0\0\0"sv,
        "\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"sv}) {
    EXPECT_THAT(FaultOf([&] { Message(bytes).Ints(1); }), HasSubstr("not valid protobuf"));
  }
}

}  // namespace
}  // namespace qverify::internal
