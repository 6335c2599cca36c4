// Reads protobuf's wire format in place. libprotobuf would copy a whole model, and bring in some 80
// libraries to do so.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace qverify::internal {

// Fields are found by their numbers. Of several values for a single field, the last counts. Every
// function throws InputError if the message is damaged.
class Message {
 public:
  explicit Message(std::string_view bytes = {}) : bytes_(bytes) {}

  std::optional<int64_t> Int(int number) const;
  std::optional<std::string_view> Bytes(int number) const;
  std::string_view Text(int number) const { return Bytes(number).value_or(""); }
  // An empty message if it is absent.
  Message Child(int number) const { return Message(Text(number)); }

  // Repeated fields, packed or not.
  std::vector<std::string_view> Texts(int number) const;
  std::vector<Message> Children(int number) const;
  std::vector<int64_t> Ints(int number) const;
  std::vector<uint64_t> FloatBits(int number) const;

 private:
  enum class Wire : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  // `action` gets the encoded value, without any length in front.
  void ForEach(int number, Wire expected,
               const std::function<void(std::string_view)>& action) const;

  std::string_view bytes_;
};

}  // namespace qverify::internal
