// What a timing run found.
#ifndef QVERIFY_CORE_BENCHMARK_H_
#define QVERIFY_CORE_BENCHMARK_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace qverify {

// One workload on one target.
struct Benchmark {
  enum class Outcome : uint8_t {
    kTimed,
    kSkipped,  // The profile or the kernels do not offer it.
    kFailed,   // The kernel erred, or its outputs were wrong.
  };

  std::string name;  // In the suite, such as "dcgan" or "quantize_16k".
  std::string op;
  std::string profile;
  std::string target;
  std::string unit;  // "MAC/s", counting the products that land inside the output, or "elements/s".

  Outcome outcome = Outcome::kTimed;
  std::string message;  // Why it was not timed.

  double rate = 0;                      // In the fastest round.
  double spread = 0;                    // How much longer the median round took: 0.05 is 5%.
  std::map<std::string, double> peers;  // The rate of each, in the same run.
  std::optional<double> ratio;          // Our rate over that of the best peer.
  // For a convolution: whether the target has an 8-bit dot-product instruction.
  std::optional<bool> dot_product;
};

}  // namespace qverify

#endif  // QVERIFY_CORE_BENCHMARK_H_
