#include "core/formats/internal/npy_header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <string_view>

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
constexpr std::array<std::string_view, 19> kTypes = {"b1", "c8",  "c16", "c32", "f1", "f2", "f4",
                                                     "f8", "f16", "i1",  "i2",  "i4", "i8", "u1",
                                                     "u2", "u4",  "u8",  "V1",  "V2"};

[[noreturn]] void BadHeader() { throw InputError("has a malformed NumPy header"); }

std::string ReadText(ByteSource& file, size_t count) {
  const std::vector<std::byte> bytes = file.Read(count);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Reads the few Python literals that a header holds.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  bool AtEnd() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool Accept(std::string_view token) {
    if (AtEnd() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) BadHeader();
  }

  // Calls `read_item` for each item between the brackets. A comma may follow the last.
  template <class ReadItem>
  void Items(std::string_view open, std::string_view close, const ReadItem& read_item) {
    Expect(open);
    while (!Accept(close)) {
      read_item();
      if (Accept(close)) return;
      Expect(",");
    }
  }

  std::string_view String() {
    const std::string_view quote = Accept("\"") ? "\"" : "'";
    if (quote == "'") Expect(quote);
    const std::string_view value = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(value.size());
    Expect(quote);
    return value;
  }

  bool Bool() {
    if (Accept("True")) return true;
    Expect("False");
    return false;
  }

  int64_t Int() {
    if (AtEnd()) BadHeader();
    int64_t value = 0;
    const char* first = std::to_address(rest_.begin());
    const auto [end, error] = std::from_chars(first, first + rest_.size(), value);
    if (error != std::errc()) BadHeader();
    rest_.remove_prefix(static_cast<size_t>(end - first));
    Accept("L");  // Python 2 marked long integers.
    return value;
  }

 private:
  std::string_view rest_;
};

void ReadType(LiteralReader& reader, NpyHeader& header) {
  if (reader.Accept("[")) throw InputError("holds records, not plain numbers");
  header.descr = reader.String();
  std::string_view type = header.descr;
  header.big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (type.starts_with('O')) throw InputError("holds pickled objects, which are never loaded");
  if (std::ranges::find(kTypes, type) == kTypes.end()) {
    throw InputError("has the unsupported NumPy type " + Quoted(header.descr));
  }
  header.kind = type == "f1" ? 'V' : type[0];  // ml_dtypes saves one of its 8-bit floats so.
  header.width = std::stoul(std::string(type.substr(1)));
}

NpyHeader ParseDictionary(std::string_view text) {
  NpyHeader header;
  LiteralReader reader(text);
  std::set<std::string_view> keys;
  reader.Items("{", "}", [&] {
    const std::string_view key = reader.String();
    if (!keys.insert(key).second) BadHeader();
    reader.Expect(":");
    if (key == "descr") {
      ReadType(reader, header);
    } else if (key == "fortran_order") {
      header.fortran_order = reader.Bool();
    } else if (key == "shape") {
      reader.Items("(", ")", [&] { header.shape.push_back(reader.Int()); });
    } else {
      BadHeader();
    }
  });
  if (keys.size() != 3 || !reader.AtEnd()) BadHeader();
  return header;
}

}  // namespace

NpyHeader ReadNpyHeader(ByteSource& file) {
  if (file.remaining() < kMagic.size() || ReadText(file, kMagic.size()) != kMagic) {
    throw InputError("is not a .npy file");
  }
  const std::vector<std::byte> version = file.Read(2);
  const int major = std::to_integer<int>(version[0]);
  const int minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw InputError("has the unknown NumPy format version " + std::to_string(major) + "." +
                     std::to_string(minor));
  }
  const std::vector<std::byte> length_bytes = file.Read(major == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = 0; i < length_bytes.size(); ++i) {
    length |= std::to_integer<size_t>(length_bytes[i]) << (8 * i);
  }
  if (length > kMaxHeaderBytes) BadHeader();
  return ParseDictionary(ReadText(file, length));
}

}  // namespace qverify::internal
