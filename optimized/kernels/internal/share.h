// Shares numbered jobs out among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>

#include "optimized/kernels/threads.h"

namespace qverify::kernels::internal {

// Hands out each number once, in order, to whichever thread asks. So a slow or late thread just
// takes fewer.
class Jobs {
 public:
  Jobs(size_t count, bool are_shared) : count_(count), are_shared_(are_shared) {}

  size_t count() const { return count_; }

  std::optional<size_t> Take() {
    const size_t job =
        are_shared_ ? std::atomic_ref(next_).fetch_add(1, std::memory_order_relaxed) : next_++;
    return job < count_ ? std::optional(job) : std::nullopt;
  }

 private:
  size_t count_;
  bool are_shared_;  // An atomic step waits for all stores before it.
  size_t next_ = 0;
};

// No pool means the calling thread alone.
inline size_t CountOf(const Threads* threads) { return threads == nullptr ? 1 : threads->count(); }

// Calls work(worker, jobs) for each of up to CountOf(threads) workers. Allocates nothing.
template <class Work>
void Share(Threads* threads, size_t job_count, const Work& work) {
  const size_t workers = std::min(CountOf(threads), job_count);
  Jobs jobs(job_count, workers > 1);
  const auto task = [&](size_t worker) { work(worker, jobs); };
  if (workers <= 1) return task(0);
  threads->Run(workers, std::cref(task));
}

}  // namespace qverify::kernels::internal
