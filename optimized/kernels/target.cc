#include "optimized/kernels/target.h"

#include <hwy/targets.h>

namespace qverify::kernels {
namespace {

// Highway gives better targets lower bits.
int64_t SupportedBits() {
#ifdef HWY_COMPILE_ONLY_STATIC
  return HWY_STATIC_TARGET;  // Needs nothing of Highway's library.
#else
  static const int64_t kBits = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return kBits;
#endif
}

int64_t LowestBit(int64_t bits) { return bits & -bits; }

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace

std::vector<Target> Target::Supported() {
  std::vector<Target> targets;
  for (int64_t bits = SupportedBits(); bits != 0; bits ^= LowestBit(bits)) {
    targets.push_back(Target(LowestBit(bits)));
  }
  return targets;
}

Target Target::Best() { return Target(LowestBit(SupportedBits())); }

std::optional<Target> Target::Named(std::string_view name) {
  for (const Target target : Supported()) {
    if (target.name() == Lowercase(name)) return target;
  }
  return std::nullopt;
}

std::string Target::name() const { return Lowercase(hwy::TargetName(bit_)); }

}  // namespace qverify::kernels
