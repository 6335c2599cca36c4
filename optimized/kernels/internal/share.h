// Shares numbered jobs out among threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "optimized/kernels/threads.h"

namespace qverify::kernels::internal {

// The jobs that are left of one worker's share. It has a cache line to itself.
struct alignas(64) JobRange {
  size_t next;
  size_t end;
};

enum class JobOrder : uint8_t {
  // Each worker starts on consecutive jobs of its own, so that from one layer to the next it meets
  // the data that its cache holds. It then helps the others.
  kByShares,
  // No job starts before an earlier one has, so one may wait for those before it.
  kAscending,
};

// Hands out each number once, to whichever thread asks. So a slow or late thread just takes fewer.
class Jobs {
 public:
  Jobs(size_t count, std::span<JobRange> shares, size_t worker)
      : count_(count), shares_(shares), worker_(worker) {}

  size_t count() const { return count_; }

  std::optional<size_t> Take() {
    // An atomic step would wait for all stores before it.
    if (shares_.empty()) return finished_ < count_ ? std::optional(finished_++) : std::nullopt;
    for (; finished_ < shares_.size(); ++finished_) {
      JobRange& share = shares_[(worker_ + finished_) % shares_.size()];
      const size_t job = std::atomic_ref(share.next).fetch_add(1, std::memory_order_relaxed);
      if (job < share.end) return job;
    }
    return std::nullopt;
  }

 private:
  size_t count_;
  std::span<JobRange> shares_;  // Empty for a worker that is alone.
  size_t worker_;
  size_t finished_ = 0;  // Shares, or if it is alone, jobs.
};

// No pool means the calling thread alone.
inline size_t CountOf(const Threads* threads) { return threads == nullptr ? 1 : threads->count(); }

// Calls work(worker, jobs) for each of up to CountOf(threads) workers. Allocates nothing.
template <class Work>
void Share(Threads* threads, size_t job_count, JobOrder order, const Work& work) {
  constexpr size_t kMostShares = 32;
  std::array<JobRange, kMostShares> ranges;
  const size_t workers = std::min(CountOf(threads), job_count);
  const size_t most_shares = order == JobOrder::kAscending ? 1 : kMostShares;
  const std::span shares(ranges.data(), workers <= 1 ? 0 : std::min(workers, most_shares));
  for (size_t k = 0; k < shares.size(); ++k)
    shares[k] = {k * job_count / shares.size(), (k + 1) * job_count / shares.size()};
  const auto task = [&](size_t worker) {
    Jobs jobs(job_count, shares, worker);
    work(worker, jobs);
  };
  if (workers <= 1) return task(0);
  threads->Run(workers, std::cref(task));
}

}  // namespace qverify::kernels::internal
