#include "core/formats/model/protobuf.h"

#include <cstring>

#include "core/input_error.h"

namespace qverify::internal {
namespace {

[[noreturn]] void Damaged() {
  throw InputError("is cut short or damaged: it is not valid protobuf");
}

std::string_view Take(std::string_view& rest, uint64_t count) {
  if (count > rest.size()) Damaged();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

// Seven bits a byte, the lowest first. The top bit says that more follow.
uint64_t TakeVarint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(rest, 1).front());
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  Damaged();
}

}  // namespace

void Message::ForEach(int number, Wire expected,
                      const std::function<void(std::string_view)>& action) const {
  for (std::string_view rest = bytes_; !rest.empty();) {
    const uint64_t key = TakeVarint(rest);
    const auto wire = static_cast<Wire>(key & 7);
    std::string_view value = rest;
    if (wire == Wire::kVarint) {
      TakeVarint(rest);
      value.remove_suffix(rest.size());
    } else if (wire == Wire::kBytes) {
      const uint64_t length = TakeVarint(rest);
      value = Take(rest, length);
    } else if (wire == Wire::kFixed32 || wire == Wire::kFixed64) {
      value = Take(rest, wire == Wire::kFixed32 ? 4 : 8);
    } else {
      Damaged();
    }
    if (key >> 3 == 0) Damaged();
    if (key >> 3 != static_cast<uint64_t>(number)) continue;
    // Numbers may come packed into bytes.
    if (wire != expected && wire != Wire::kBytes) Damaged();
    action(value);
  }
}

std::optional<int64_t> Message::Int(int number) const {
  const std::vector<int64_t> all = Ints(number);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

std::optional<std::string_view> Message::Bytes(int number) const {
  const std::vector<std::string_view> all = Texts(number);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

std::vector<std::string_view> Message::Texts(int number) const {
  std::vector<std::string_view> texts;
  ForEach(number, Wire::kBytes, [&](std::string_view value) { texts.push_back(value); });
  return texts;
}

std::vector<Message> Message::Children(int number) const {
  std::vector<Message> children;
  ForEach(number, Wire::kBytes, [&](std::string_view value) { children.emplace_back(value); });
  return children;
}

std::vector<int64_t> Message::Ints(int number) const {
  std::vector<int64_t> values;
  ForEach(number, Wire::kVarint, [&](std::string_view rest) {
    while (!rest.empty()) values.push_back(static_cast<int64_t>(TakeVarint(rest)));
  });
  return values;
}

std::vector<uint64_t> Message::FloatBits(int number) const {
  std::vector<uint64_t> values;
  ForEach(number, Wire::kFixed32, [&](std::string_view rest) {
    while (!rest.empty()) {
      const std::string_view bits = Take(rest, sizeof(float));
      std::memcpy(&values.emplace_back(), bits.data(), bits.size());
    }
  });
  return values;
}

}  // namespace qverify::internal
