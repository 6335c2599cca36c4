// What a timing run found.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace qverify {

// One workload on one target. Every rate is that of the fastest round, in `unit`.
struct Benchmark {
  enum class Status : uint8_t {
    kTimed,
    kSkipped,  // The profile or the kernels do not offer it.
    kFailed,   // The kernel erred, or its outputs were wrong.
  };

  // Between a peer's first output and ours, in a sample of the elements.
  struct Difference {
    double share = 0;
    double largest = 0;
  };

  struct Peer {
    double rate = 0;  // With the overhead taken off.
    double spread = 0;
    std::optional<double> overhead;  // The seconds of a call through its interpreter.
    std::string variant;
    std::optional<Difference> difference;  // Absent if it only did as much work.
    bool is_wrong = false;                 // An output is more than one step from ours.
    std::optional<double> threaded_rate;   // On as many threads as ours.
  };

  struct Limit {
    std::string name;
    double rate = 0;
  };

  struct Threaded {
    size_t threads = 0;
    double rate = 0;
  };

  // Our rate over that of the best peer, and over that of the best which is not wrong.
  std::optional<double> ratio() const {
    return OverBest(rate, [](const Peer& peer) { return peer.rate; });
  }
  std::optional<double> right_ratio() const {
    return OverBest(rate, [](const Peer& peer) { return peer.is_wrong ? 0 : peer.rate; });
  }
  std::optional<double> threaded_ratio() const {
    return OverBest(threaded.value_or(Threaded()).rate,
                    [](const Peer& peer) { return peer.threaded_rate.value_or(0); });
  }

  std::string name;  // In the suite, such as "dcgan" or "quantize_16k".
  std::string op;    // Or "model".
  std::string profile;
  std::string target;
  std::string unit;  // "MAC/s", counting the products that land inside the output, or "elements/s".
  std::string shape;  // Of a layer, such as "int8 1x4x4x512>256 k4x4 s2x2".

  Status status = Status::kTimed;
  std::string message;  // Why it was not timed.

  double rate = 0;                // On one thread.
  double spread = 0;              // How much longer the median round took: 0.05 is 5%.
  std::optional<double> seconds;  // Of one run of a model.
  size_t scratch_bytes = 0;
  std::string strategy;  // Of a convolution.
  std::map<std::string, Peer> peers;
  std::map<std::string, std::string> declined;  // The other peers, with their reasons.
  std::optional<Limit> limit;
  std::optional<Threaded> threaded;
  // For a convolution: whether the target has an 8-bit dot-product instruction.
  std::optional<bool> dot_product;

 private:
  std::optional<double> OverBest(double ours, double (*rate_of)(const Peer&)) const {
    double best = 0;
    for (const auto& peer : peers) best = std::max(best, rate_of(peer.second));
    return best == 0 ? std::nullopt : std::optional(ours / best);
  }
};

}  // namespace qverify
