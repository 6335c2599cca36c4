#include <hwy/contrib/thread_pool/thread_pool.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "optimized/kernels/threads.h"

namespace qverify::kernels {
namespace {

class HighwayPool final : public Threads {
 public:
  explicit HighwayPool(size_t count) : pool_(count - 1) {}

  size_t count() const override { return pool_.NumWorkers(); }

  void Run(size_t tasks, const Task& task) override {
    const std::scoped_lock turn(mutex_);
    pool_.Run(0, tasks, [&](uint64_t index, size_t /*worker*/) { task(index); });
  }

  void KeepAwake(bool awake) override {
    const std::scoped_lock turn(mutex_);
    pool_.SetWaitMode(awake ? hwy::PoolWaitMode::kSpin : hwy::PoolWaitMode::kBlock);
    is_awake_ = awake;
  }
  bool is_awake() const override { return is_awake_; }

 private:
  std::atomic<bool> is_awake_ = false;
  std::mutex mutex_;
  hwy::ThreadPool pool_;
};

}  // namespace

Result<std::shared_ptr<Threads>> MakeThreadPool(size_t count) {
  if (count == 0) return Status::Invalid("a pool needs at least one thread");
  return std::shared_ptr<Threads>(std::make_shared<HighwayPool>(count));
}

}  // namespace qverify::kernels
