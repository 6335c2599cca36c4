#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::kernels {

// An instruction set that was compiled in and that this CPU runs. Each operator holds its own, so
// several may be in use at once.
class Target {
 public:
  // Best first, and never empty.
  static std::vector<Target> Supported();
  static Target Best();
  // One of Supported(), by its name in any letter case.
  static std::optional<Target> Named(std::string_view name);

  // Highway's name in lower case, such as "avx2".
  std::string name() const;
  // Highway's constant, such as HWY_AVX2.
  int64_t bit() const { return bit_; }

  bool operator==(const Target&) const = default;

 private:
  explicit Target(int64_t bit) : bit_(bit) {}

  int64_t bit_;
};

}  // namespace qverify::kernels
