// Errors as values. The kernels throw nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace qverify::kernels {

class [[nodiscard]] Status {
 public:
  enum class Code : uint8_t {
    kOk,
    kInvalid,      // The arguments make no sense.
    kUnsupported,  // They make sense, but the kernels do not offer this.
  };

  constexpr Status() = default;

  // The message is not copied, so it must be a literal.
  static constexpr Status Invalid(std::string_view message) { return {Code::kInvalid, message}; }
  static constexpr Status Unsupported(std::string_view message) {
    return {Code::kUnsupported, message};
  }

  constexpr bool ok() const { return code_ == Code::kOk; }
  constexpr Code code() const { return code_; }
  constexpr std::string_view message() const { return message_; }

 private:
  constexpr Status(Code code, std::string_view message) : code_(code), message_(message) {}

  Code code_ = Code::kOk;
  std::string_view message_;
};

// A value, or the reason why there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  // Needs a status that is not ok.
  Result(Status failure) : status_(failure) {}

  bool ok() const { return value_.has_value(); }
  Status status() const { return status_; }

  // These need ok().
  const T& operator*() const& { return *value_; }
  T& operator*() & { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  const T* operator->() const { return &*value_; }
  T* operator->() { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace qverify::kernels
