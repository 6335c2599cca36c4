#include "bench/buffer.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace qverify::bench {

Buffer::Buffer(size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t alignment = size >= kHugePage ? kHugePage : 64;
  const size_t padded = (size / alignment + 1) * alignment;
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, padded)));
  if (!data_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(data(), padded, MADV_HUGEPAGE);
#endif
  std::memset(data(), 0, padded);
}

}  // namespace qverify::bench
