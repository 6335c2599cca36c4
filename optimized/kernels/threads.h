// Lets one run use several threads. Its results have the same bits for any number of them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "optimized/kernels/status.h"

namespace qverify::kernels {

// Derive from this to lend the kernels a pool of your own.
class Threads {
 public:
  using Task = std::function<void(size_t index)>;

  virtual ~Threads() = default;

  // At least 1, and always the same.
  virtual size_t count() const = 0;

  // Calls task(0) to task(tasks - 1), in any order and on any threads, and returns when all have.
  // There are at most count(). They share out the work among themselves, so they need not run at
  // the same time.
  virtual void Run(size_t tasks, const Task& task) = 0;

  // A hint that many short runs follow one another, as the layers of a network do. Threads had then
  // better spin between them than sleep.
  virtual void KeepAwake(bool /*awake*/) {}
  virtual bool is_awake() const { return false; }
};

// Highway's pool, with the calling thread as one of `count`. Runs that share it take turns.
// Invalid for a count of 0. It may have fewer threads than were asked for.
Result<std::shared_ptr<Threads>> MakeThreadPool(size_t count);

}  // namespace qverify::kernels
