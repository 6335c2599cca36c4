// Times one workload: ours beside whatever it is compared with.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/peer.h"
#include "bench/suite.h"
#include "core/report/benchmark.h"
#include "core/support/timing.h"

namespace qverify::bench::internal {

// Each entrant fills its part of `result` when the race is run.
class Race {
 public:
  Race(const Workload& workload, Benchmark& result, Contender ours);

  // The peers of a model that are added later are timed on as many.
  void AddThreads(size_t threads, Contender ours);
  void AddLimit(std::string name, Contender loop);
  void AddPlainLoop(Contender loop);
  // `ours` is our first output for those inputs.
  void AddPeer(Peer& peer, const Case& input, const Tensor& ours);
  void AddPeer(Peer& peer, const std::string& model, const Tensors& inputs, const Tensor& ours);

  size_t entrants() const { return contenders_.size(); }

  // Gives each entrant this many seconds.
  void Run(double seconds);

 private:
  void Add(Contender contender, std::function<void(const Timing&)> record);
  void AddOverhead(Peer& peer);
  void Enter(const Peer& peer, const Tensor& ours, const std::function<Peer::Prepared()>& prepare);
  double RateOf(double seconds) const { return static_cast<double>(workload_.work) / seconds; }

  const Workload& workload_;
  Benchmark& result_;
  size_t threads_ = 1;
  std::vector<Contender> contenders_;
  std::vector<std::function<void(const Timing&)>> records_;
};

}  // namespace qverify::bench::internal
