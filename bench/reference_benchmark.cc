// How long the reference takes to judge a layer of 1 G multiply-adds, and in how much memory.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <fstream>
#include <string>
#include <variant>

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

void TimeReference(benchmark::State& state, const internal::Layer& layer, const char* profile) {
  const internal::Workload workload = WorkloadOf(layer);
  const Case input(workload.timed());
  const double before = ResetPeakMemory();
  for ([[maybe_unused]] const auto iteration : state) {
    const auto expectation =
        std::get<Expectation>(reference::Expect(input, *BuiltinProfile(profile)));
    if (Judge(expectation, expectation.Values()).verdict != CaseVerdict::kPassed)
      state.SkipWithError("the layer is not defined");
  }
  state.SetItemsProcessed(state.iterations() * workload.work);
  state.counters["memory_over_tensors"] = (MemoryStatus("VmHWM:") - before) / BytesOfTensors(input);
}

bool RegisterReference() {
  const internal::Layer deep = {"deep", 1, 1024, 512, 1, {22, 2, 2, 0, 44}, {22, 2, 2, 0, 44}};
  const internal::Layer wide = {"wide", 1, 128, 64, 1, {175, 2, 2, 0, 350}, {175, 2, 2, 0, 350}};
  for (const internal::Layer& layer : {deep, wide}) {
    for (const char* profile : {"tflite", "xnnpack", "exact", "onnxruntime", "onnx"}) {
      benchmark::RegisterBenchmark("reference/" + layer.name + "/" + profile, TimeReference, layer,
                                   profile)
          ->Unit(benchmark::kSecond)
          ->Iterations(1);
    }
  }
  return true;
}

[[maybe_unused]] const bool kIsRegistered = RegisterReference();

}  // namespace
}  // namespace qverify::bench
