#include "optimized/internal/fenced_memory.h"

#include <algorithm>

namespace qverify::optimized::internal {
namespace {

constexpr size_t kCacheLine = 64;
// Four of the widest vectors.
constexpr size_t kFence = 256;

}  // namespace

std::span<std::byte> FencedMemory::Allocate(size_t size) {
  // The top bits of an odd multiple depend on all bits of the state.
  state_ = (state_ + 1) * 0x9E3779B97F4A7C15;
  const size_t offset = state_ >> 58;

  Block& block = blocks_.emplace_back();
  // From 0x40 to 0x5F: far from zero and from saturation, and not a value of a type under 8 bits.
  block.junk = static_cast<std::byte>(0x40 + (state_ >> 50) % 32);
  block.memory.assign(size + 2 * (kFence + kCacheLine), block.junk);
  const auto address = reinterpret_cast<uintptr_t>(block.memory.data());
  block.begin = kFence + (offset - address) % kCacheLine;
  block.end = block.begin + size;
  return std::span(block.memory).subspan(block.begin, size);
}

bool FencedMemory::FencesHold() const {
  return std::all_of(blocks_.begin(), blocks_.end(), [](const Block& block) {
    const auto all_junk = [&](std::span<const std::byte> fence) {
      return std::all_of(fence.begin(), fence.end(), [&](std::byte b) { return b == block.junk; });
    };
    const std::span memory(block.memory);
    return all_junk(memory.first(block.begin)) && all_junk(memory.subspan(block.end));
  });
}

}  // namespace qverify::optimized::internal
