#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace qverify::bench {

// Zeroed memory, aligned to a cache line. A large one asks for huge pages, as NumPy's arrays do,
// so that no contender pays more than another for its page tables.
class Buffer {
 public:
  explicit Buffer(size_t size);

  std::byte* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  std::unique_ptr<std::byte, Free> data_;
};

}  // namespace qverify::bench
