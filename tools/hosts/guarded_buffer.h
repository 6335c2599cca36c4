#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace qverify::hosts {

// From now on, a fault in the guards of a live GuardedBuffer is written to `fd` as a reply of the
// wire protocol, and ends the process.
void ReportMemoryFaultsTo(int fd);

// Memory between two stretches that cannot be touched at all. The slack between it and them is
// filled, so that a stray write shows there too.
class GuardedBuffer {
 public:
  enum class Place : uint8_t {
    kAtEnd,       // It ends where the guard begins.
    kAtStart,     // It begins where the guard ends, and so is aligned to a page.
    kMisaligned,  // It is aligned to one element, and to nothing larger.
  };

  // `name` appears in messages. All of it, and the slack, starts as `filling`.
  GuardedBuffer(const std::string& name, size_t size, size_t element, Place place,
                std::byte filling);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  std::span<std::byte> bytes() const { return bytes_; }

  void MakeReadOnly();

  // What went wrong in the slack. Empty if nothing did.
  std::string Damage() const;

  // These two are safe in a signal handler.
  using Message = std::array<char, 160>;
  bool Guards(const std::byte* address) const;
  Message Describe(const std::byte* address, bool is_write) const;

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> pages_;  // Between the guards.
  std::span<std::byte> bytes_;
  std::byte filling_;
  std::string name_;
};

}  // namespace qverify::hosts
