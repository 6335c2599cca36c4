#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/conv/words.h"

namespace qverify::kernels::internal::conv {

// Cuts arrays off a worker's scratch, each on a cache line. Without memory it only counts.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::byte* aligned) : memory_(aligned) {}

  template <class T = std::byte>
  T* Take(int64_t count) {
    std::byte* const array = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += RoundUp(count * int64_t{sizeof(T)}, kCacheLine);
    return reinterpret_cast<T*>(array);
  }

  size_t used() const { return static_cast<size_t>(used_); }

 private:
  std::byte* memory_ = nullptr;
  int64_t used_ = 0;
};

}  // namespace qverify::kernels::internal::conv
