#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace qverify::optimized::internal {

// Buffers that expose a careless kernel. Each is filled with junk, so that an output left unwritten
// is wrong; lies at its own offset from a cache line; and has junk on both sides that must survive.
class FencedMemory {
 public:
  // The seed decides the offsets and the junk.
  explicit FencedMemory(uint64_t seed) : state_(seed) {}

  std::span<std::byte> Allocate(size_t size);

  // Whether every byte outside the buffers is as it was.
  bool FencesHold() const;

 private:
  struct Block {
    std::vector<std::byte> memory;
    size_t begin = 0;
    size_t end = 0;
    std::byte junk{};
  };

  uint64_t state_;
  std::vector<Block> blocks_;
};

}  // namespace qverify::optimized::internal
