#include "properties/gate/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace qverify {

void ParallelFor(size_t count, size_t jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> workers;
  for (size_t job = 1; job < std::min(jobs, count); ++job) {
    workers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& worker : workers) worker.get();
}

void Turns::Turn::Wait() {
  std::unique_lock lock(turns_.mutex_);
  turns_.changed_.wait(lock, [&] { return turns_.current_ == index_; });
}

Turns::Turn::~Turn() {
  Wait();
  const std::scoped_lock lock(turns_.mutex_);
  ++turns_.current_;
  turns_.changed_.notify_all();
}

}  // namespace qverify
