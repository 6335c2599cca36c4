#include "bench/race.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/input_error.h"

namespace qverify::bench::internal {
namespace {

// Two noisy times that nearly cancel must not make a peer infinitely fast.
constexpr double kMostOverhead = 0.9;

// A NaN is equal to a NaN, and infinitely far from a number.
double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? HUGE_VAL : std::abs(a - b);
}

Benchmark::Difference Compare(const Tensor& theirs, const Tensor& ours) {
  // A sample is enough. The step is odd, so it visits every lane and channel.
  const size_t step = ours.size() >> 16 | 1;
  Benchmark::Difference difference;
  double count = 0;
  for (size_t i = 0; i < ours.size(); i += step, ++count) {
    const double distance = Distance(theirs.FloatAt(i), ours.FloatAt(i));
    difference.share += distance == 0 ? 0 : 1;
    difference.largest = std::max(difference.largest, distance);
  }
  difference.share /= count;
  return difference;
}

// Of floats, that of 8-bit codes which cover our outputs, and a little for their rounding.
double StepOf(const Tensor& ours) {
  if (!IsFloat(ours.dtype())) return 1;
  double least = 0;
  double most = 0;
  for (size_t i = 0; i < ours.size(); i += ours.size() >> 16 | 1) {
    least = std::min(least, ours.FloatAt(i));
    most = std::max(most, ours.FloatAt(i));
  }
  return (most - least) / 254;
}

}  // namespace

Race::Race(const Workload& workload, Benchmark& result, Contender ours)
    : workload_(workload), result_(result) {
  Add(std::move(ours), [this](const Timing& timing) {
    result_.rate = RateOf(timing.fastest);
    result_.spread = timing.spread();
  });
}

void Race::Add(Contender contender, std::function<void(const Timing&)> record) {
  contenders_.push_back(std::move(contender));
  records_.push_back(std::move(record));
}

void Race::AddThreads(size_t threads, Contender ours) {
  threads_ = threads;
  Add(std::move(ours), [this, threads](const Timing& timing) {
    result_.threaded = {threads, RateOf(timing.fastest)};
  });
}

void Race::AddLimit(std::string name, Contender loop) {
  Add(std::move(loop), [this, name = std::move(name)](const Timing& timing) {
    result_.limit = {name, RateOf(timing.fastest)};
  });
}

void Race::AddPlainLoop(Contender loop) {
  Add(std::move(loop), [this](const Timing& timing) {
    result_.peers["plain loop"] = {.rate = RateOf(timing.fastest), .spread = timing.spread()};
  });
}

// The time of the same call on next to no data. It is recorded before the peer's own.
void Race::AddOverhead(Peer& peer) {
  Add(peer.Prepare(Case(workload_.token()), "token").time,
      [this, name = peer.name()](const Timing& timing) {
        result_.peers[name].overhead = timing.fastest;
      });
}

void Race::AddPeer(Peer& peer, const Case& input, const Tensor& ours) {
  Enter(peer, ours, [&] {
    Peer::Prepared prepared = peer.Prepare(input, "case");
    if (peer.is_interpreted()) AddOverhead(peer);
    return prepared;
  });
}

void Race::AddPeer(Peer& peer, const std::string& model, const Tensors& inputs,
                   const Tensor& ours) {
  Enter(peer, ours, [&] {
    const OutputSpec output = {"", ours.dtype(), ours.shape()};
    Peer::Prepared prepared = peer.PrepareModel(model, inputs, output, 1);
    if (threads_ > 1) {
      Add(peer.PrepareModel(model, inputs, output, threads_).time,
          [this, name = peer.name()](const Timing& timing) {
            result_.peers[name].threaded_rate = RateOf(timing.fastest);
          });
    }
    if (peer.is_interpreted()) AddOverhead(peer);
    return prepared;
  });
}

void Race::Enter(const Peer& peer, const Tensor& ours,
                 const std::function<Peer::Prepared()>& prepare) {
  const size_t others = entrants();
  try {
    const Peer::Prepared prepared = prepare();
    Benchmark::Peer& entry = result_.peers[peer.name()];
    entry.variant = prepared.variant;
    if (prepared.output) entry.difference = Compare(*prepared.output, ours);
    entry.is_wrong =
        entry.difference ? entry.difference->largest > StepOf(ours) : prepared.is_wrong;
    Add(prepared.time, [this, &entry](const Timing& timing) {
      const double overhead = std::min(entry.overhead.value_or(0), kMostOverhead * timing.fastest);
      entry.rate = RateOf(timing.fastest - overhead);
      entry.spread = timing.spread();
    });
  } catch (const InputError& error) {
    contenders_.resize(others);
    records_.resize(others);
    result_.declined[peer.name()] = error.what();
  }
}

void Race::Run(double seconds) {
  const std::vector<Timing> timings = TimeInterleaved(contenders_, seconds);
  for (size_t i = 0; i < timings.size(); ++i) records_[i](timings[i]);
}

}  // namespace qverify::bench::internal
