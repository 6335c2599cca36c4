#include "fuzz/fuzz_operators.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include "core/operator.h"
#include "optimized/implementation.h"
#include "properties/generators/generate.h"
#include "properties/generators/random_profile.h"
#include "properties/laws/counterexample.h"
#include "properties/laws/laws.h"

namespace qverify {
namespace {

// What is running, for when a sanitizer ends the process.
const Case* running_case = nullptr;
const Profile* running_profile = nullptr;

void PrintRunningCase() {
  if (running_case == nullptr) return;
  std::fputs(laws::Describe(*running_case, *running_profile).c_str(), stderr);
}

}  // namespace

void FuzzOperators(std::initializer_list<std::string_view> operators,
                   std::span<const uint8_t> bytes) {
  static const auto kTargets = optimized::MakeImplementations("all");
  Choices choices(bytes);
  const Operator& op = OperatorNamed(choices.OneOf(operators));
  const Profile profile = BuiltinOrRandomProfile(op, choices);
  const Case input = Generate(op, profile, choices);
  const auto check = [&](const Case& candidate) {
    running_case = &candidate;
    running_profile = &profile;
    laws::Outcome outcome = laws::KernelsEqualReference(candidate, profile, kTargets);
    running_case = nullptr;
    return outcome;
  };
  if (!check(input).broken()) return;
  std::fputs(laws::Counterexample(input, profile, check).c_str(), stderr);
  std::abort();
}

}  // namespace qverify

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t max_size);

// Any bytes are a case, so fresh ones stand in for a seed corpus: without them a short run would
// see little but zeros, which are the simplest choices.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t max_size,
                                          unsigned seed) {
  qverify::Choices choices(seed, 0);
  if (!choices.Chance(1, 4)) return LLVMFuzzerMutate(bytes, size, max_size);
  for (uint8_t& byte : std::span(bytes, max_size)) byte = static_cast<uint8_t>(choices.UpTo(255));
  return max_size;
}

// Both sanitizers call this with the last line of a report. The usual death callback is taken:
// libFuzzer saves its input there.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __sanitizer_report_error_summary(const char* summary) {
  std::fprintf(stderr, "%s\n", summary);
  qverify::PrintRunningCase();
}
