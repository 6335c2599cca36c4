// How long the reference takes to judge a layer of 1 G multiply-adds, and in how much memory.
#include <malloc.h>

#include <fstream>
#include <string>
#include <variant>

#include <fmt/format.h>
#include <cstdio>
#include "bench/operators/conv2d_transpose/layer.h"
#include "properties/judge/judge.h"
#include "reference/reference.h"

namespace qverify::bench {
namespace {

// Of a line such as "VmHWM:   1234 kB".
double MemoryStatus(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) continue;
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

// Returns the bytes that are in use.
double ResetPeakMemory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  return MemoryStatus("VmRSS:");
}

double BytesOfTensors(const Case& input) {
  size_t bytes = 0;
  for (const auto& entry : input.data().inputs) bytes += entry.second.bytes().size();
  for (const OutputSpec& output : input.outputs())
    bytes += ElementCount(output.shape) * Bytes(output.dtype);
  return static_cast<double>(bytes);
}

// Returns whether the layer is defined.
bool TimeReference(const internal::Layer& layer, const char* profile) {
  const Case input(WorkloadOf(layer).timed());
  const double before = ResetPeakMemory();
  const Stopwatch watch;
  const auto expectation =
      std::get<Expectation>(reference::Expect(input, *BuiltinProfile(profile)));
  const bool is_defined = Judge(expectation, expectation.Values()).verdict == CaseVerdict::kPassed;
  fmt::println("{} under {}: {:.1f} s, {:.1f} times the tensors' memory", layer.name, profile,
               watch.seconds(), (MemoryStatus("VmHWM:") - before) / BytesOfTensors(input));
  return is_defined;
}

}  // namespace
}  // namespace qverify::bench

int main() try {
  using qverify::bench::internal::Layer;
  const Layer deep = {"deep", 1, 1024, 512, 1, {22, 2, 2, 0, 44}, {22, 2, 2, 0, 44}};
  const Layer wide = {"wide", 1, 128, 64, 1, {175, 2, 2, 0, 350}, {175, 2, 2, 0, 350}};
  // The layers take turns, since the reference keeps the sums of the last one.
  for (const char* profile : {"tflite", "xnnpack", "exact", "onnxruntime", "onnx"}) {
    for (const Layer& layer : {deep, wide}) {
      if (!qverify::bench::TimeReference(layer, profile)) return 1;
    }
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
