#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace qverify {

// Calls work(0) to work(count - 1) on up to `jobs` threads, starting them in order, and passes on
// any exception.
void ParallelFor(size_t count, size_t jobs, const std::function<void(size_t)>& work);

// Lets the calls of a ParallelFor do one part of their work one at a time, in order.
class Turns {
 public:
  // Each call holds one, from its start. The next call's turn comes when it is destroyed.
  class Turn {
   public:
    Turn(Turns& turns, size_t index) : turns_(turns), index_(index) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    void Wait();

   private:
    Turns& turns_;
    size_t index_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t current_ = 0;
};

}  // namespace qverify
