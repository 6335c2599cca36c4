// Properties that an implementation must have on every case. Each is a plain function of a case, so
// that RapidCheck, the fuzzers and the shrinker can all call it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"

namespace qverify::laws {

// The profiles whose binary operators and operators on codes the kernels cover; see MayDecline().
inline constexpr std::array<std::string_view, 4> kProfilesWithAllKernels = {
    "litert", "tflite-micro", "xnnpack", "onnxruntime"};

struct Ruling {
  enum class Kind : uint8_t {
    kSilent,  // The law says nothing about this case, or the implementation declined it.
    kHeld,
    kBroken,
  };

  static Ruling Silent() { return {}; }
  static Ruling Held() { return {Kind::kHeld, {}}; }
  static Ruling Broken(std::string how) { return {Kind::kBroken, std::move(how)}; }
  bool broken() const { return kind == Kind::kBroken; }

  Kind kind = Kind::kSilent;
  std::string how;
};

// Whether the kernels need not take the case. docs/kernels.md lists what they decline.
bool MayDecline(const Case& input, const Profile& profile);

// Every target gives what the reference allows, or declines where it may.
Ruling KernelsEqualReference(const Case& input, const Profile& profile,
                             std::span<const std::unique_ptr<Implementation>> targets);

// The reference expects the same with reference/fast/ as by its plain definitions. Silent on a case
// that is too large for those.
Ruling FastEqualsPlain(const Case& input, const Profile& profile);

// The other laws need no oracle: they ask the reference only which elements are defined.
using Law = Ruling(const Case& input, const Profile& profile, const Implementation& subject);

// Of the elementwise operators: among elements with the same parameters, y is monotone in x.
Law IsMonotone;
// Of quantize: dequantizing an unclamped result comes within half a step of x.
Law RoundTripsWithinHalfAStep;
// Of both fake quantizers: a second application changes nothing.
Law IsIdempotent;

// Of the transposed convolution's sums: they are additive in the data, and in the kernel.
Law IsLinear;
// Of those sums: <transposed(x), y> = <x, convolved(y)>, for the ordinary strided convolution.
Law IsAdjointOfConvolution;
// Other layouts of the data, the kernel and the output give the same result.
Law IgnoresLayout;
// Each group, run by itself, gives its own channels of the result.
Law EqualsItsGroupsApart;

// Of an ordinary convolution's sums: <convolved(x), y> = <x, transposed(y)>.
Law IsAdjointOfTransposed;

// Of a depthwise convolution: it is an ordinary one with a group for each channel.
Law IsAGroupedConvolution;

// Of a product with one matrix of weights: it is a 1x1 convolution.
Law IsAPointwiseConvolution;

}  // namespace qverify::laws
