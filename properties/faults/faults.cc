#include "properties/faults/faults.h"

#include <algorithm>
#include <string>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "properties/faults/caches.h"
#include "properties/faults/kernels.h"

namespace qverify::faults {
namespace {

constexpr std::string_view kConv = "conv2d_transpose";
constexpr std::string_view kBlocks = "quantize_blocks";

std::string_view ProfileOfSoundKernel(std::string_view op) {
  if (op.starts_with("fake_quant_min_max")) return "tensorflow";
  if (op.starts_with("fake_quant")) return "pytorch";
  if (op == "quantize" || op == "dequantize") return "onnx";
  if (op == "fully_connected") return "tflite-micro";
  return op == "softmax" ? "litert-optimized" : OperatorNamed(op).usual_profile;
}

class FaultyKernels : public Implementation {
 public:
  explicit FaultyKernels(const Fault& fault) : fault_(fault) {}

  std::string name() const override { return "fault:" + std::string(fault_.name); }
  bool is_outside() const override { return true; }
  std::unique_ptr<Implementation> Twin() const override { return MakeImplementation(fault_); }

  std::optional<Supports> supports() const override {
    Supports supports;
    for (const std::string_view op : fault_.ops) supports.emplace(op, Condition());
    // A uint8 resize is in float32, which these kernels lack.
    if (supports.contains("resize")) supports["resize"] = {{"input", Guard::Words{"int8"}}};
    if (supports.contains(kBlocks))
      supports[std::string(kBlocks)] = {Guard::Equal("scale_type", "float8_e8m0fnu")};
    // Bugs before kFloat4TiesAway are in integer kernels, which declare no small floats.
    if (fault_.bug != Bug::kNone && fault_.bug < Bug::kFloat4TiesAway) return supports;
    for (const auto& [op, codes] :
         {std::pair("quantize", "output"), std::pair("dequantize", "input")}) {
      if (!supports.contains(op)) continue;
      supports[op] = {TypeGuard(codes, [](DType dtype) { return !IsReal(dtype); }),
                      {"scale_type", Guard::Words{"float32", "float16", "bfloat16",
                                                  "float8_e8m0fnu", "float8_e4m3fn"}}};
    }
    return supports;
  }

  Reply Run(const Case& input, const Profile& /*judged_by*/) const override {
    const Choice* choice = fault_.ProfileFor(input.op().name)->Choose(input);
    if (choice == nullptr) return Reply::Unsupported("its profile has no rule for this case");
    return Visit(caches_.AsSeen(input, fault_.bug), choice->arithmetic,
                 [&](const auto& op, const auto& arithmetic) {
                   return Compute(op, arithmetic, fault_.bug);
                 });
  }

  void Restart() const override { caches_.Clear(); }

 private:
  const Fault& fault_;
  mutable Caches caches_;
};

}  // namespace

ProfilePtr Fault::ProfileFor(std::string_view op) const {
  return BuiltinProfile(profile.empty() || op != ops.front() ? ProfileOfSoundKernel(op) : profile);
}

std::span<const Fault> AllFaults() {
  using enum Bug;
  static const std::vector<Fault> kFaults = {
      {"ties-away", kTiesAway, {"quantize"}},
      {"half-input-truncates", kHalfInputTruncates, {"quantize"}},
      {"reciprocal-multiply", kReciprocalMultiply, {"quantize"}},
      {"zero-point-before-round", kZeroPointBeforeRound, {"quantize"}},
      {"cast-before-clamp", kCastBeforeClamp, {"quantize"}, "onnxruntime"},
      {"tail-zero-point-overflows", kTailZeroPointOverflows, {"quantize"}, "onnxruntime"},
      {"tail-ties-away", kTailTiesAway, {"quantize"}},
      {"int8-stops-at-127", kInt8StopsAt127, {"quantize"}},
      {"unsigned-takes-magnitude", kUnsignedTakesMagnitude, {"quantize", "requantize"}},
      {"first-channel-parameters", kFirstChannelParameters, {"quantize", "dequantize"}},
      {"subtract-in-storage-type", kSubtractInStorageType, {"dequantize"}},
      {"parameters-on-last-axis", kParametersOnLastAxis, {"dequantize"}},
      {"blocks-interleaved", kBlocksInterleaved, {"dequantize"}},
      {"int4-not-sign-extended", kInt4NotSignExtended, {"dequantize"}},
      {"single-rounding", kSingleRounding, {"requantize"}},
      {"rounding-depends-on-width", kRoundingDependsOnWidth, {"requantize"}},
      {"short-multiplier", kShortMultiplier, {"requantize"}},
      {"pads-with-raw-zero", kPadsWithRawZero, {kConv}},
      {"pair-sum-saturates", kPairSumSaturates, {kConv}},
      {"padding-sides-swapped", kPaddingSidesSwapped, {kConv}},
      {"padding-axes-swapped", kPaddingAxesSwapped, {kConv}},
      {"output-padding-left-blank", kOutputPaddingLeftBlank, {kConv}},
      {"dilation-ignored", kDilationIgnored, {kConv}},
      {"dilation-lost-with-stride", kDilationLostWithStride, {kConv}},
      {"kernel-channels-swapped", kKernelChannelsSwapped, {kConv}},
      {"bias-from-first-group", kBiasFromFirstGroup, {kConv}},
      {"first-image-only", kFirstImageOnly, {kConv}},
      {"activation-ignored", kActivationIgnored, {kConv}},
      {"scales-on-input-channels", kScalesOnInputChannels, {kConv}},
      {"nudge-in-double", kNudgeInDouble, {"fake_quant_min_max"}},
      {"range-not-moved-to-zero", kRangeNotMovedToZero, {"fake_quant_min_max"}},
      {"infinity-cast-before-clamp", kInfinityCastBeforeClamp, {"fake_quant"}},
      {"mask-excludes-ends", kMaskExcludesEnds, {"fake_quant_grad", "fake_quant_min_max_grad"}},
      {"gradient-not-masked", kGradientNotMasked, {"fake_quant_grad", "fake_quant_min_max_grad"}},
      {"parameter-gradients-from-dx", kParameterGradientsFromDx, {"fake_quant_grad"}},
      {"keeps-weights", kKeepsWeights, {kConv}},
      {"cache-key-lacks-zero-points", kCacheKeyLacksZeroPoints, {kConv}},
      {"block-of-4096", kBlockOf4096, {"quantize"}},
      {"count-in-16-bits", kCountIn16Bits, {"requantize"}},
      {"scratch-by-height-stride", kScratchByHeightStride, {kConv}},
      {"coordinate-in-signed-char", kCoordinateInSignedChar, {kConv}},
      {"long-left-border", kLongLeftBorder, {kConv}},
      {"top-padding-off-stride", kTopPaddingOffStride, {kConv}},
      {"padding-past-input", kPaddingPastInput, {kConv}},
      {"one-padded-row", kOnePaddedRow, {"conv2d"}},
      {"padding-holds-neighbour", kPaddingHoldsNeighbour, {"conv2d"}},
      {"patch-kernel-folded", kPatchKernelFolded, {"conv2d"}},
      {"rows-bounded-by-input", kRowsBoundedByInput, {"depthwise_conv2d"}},
      {"tail-steps-back", kTailStepsBack, {"depthwise_conv2d"}},
      {"short-row-lost", kShortRowLost, {"fully_connected"}},
      {"matmul-zero-points-ignored", kMatmulZeroPointsIgnored, {"matmul"}},
      {"swapped-without-parameters", kSwappedWithoutParameters, {"add", "sub", "mul"}},
      {"assumes-alignment", kAssumesAlignment, {"add", "mul"}},
      {"mean-truncates", kMeanTruncates, {"average_pool2d"}},
      {"mean-wraps", kMeanWraps, {"mean"}},
      {"difference-in-int8", kDifferenceInInt8, {"softmax"}},
      {"table-over-255-codes", kTableOver255Codes, {"logistic"}},
      {"vector-rounds-otherwise", kVectorRoundsOtherwise, {"leaky_relu"}},
      {"index-toward-zero", kIndexTowardZero, {"resize"}},
      {"float4-ties-away", kFloat4TiesAway, {"quantize"}},
      {"top-binade-saturates", kTopBinadeSaturates, {"quantize"}},
      {"e8m0-misses-low-bits", kE8M0MissesLowBits, {"quantize"}},
      {"subnormal-scale-as-normal", kSubnormalScaleAsNormal, {"dequantize"}},
      {"scale-to-nearest", kScaleToNearest, {kBlocks}, "mlx"},
      {"peak-through-bfloat16", kPeakThroughBFloat16, {kBlocks}},
      {"scale-ignores-emax", kScaleIgnoresEmax, {kBlocks}},
      {"tiny-block-overflows", kTinyBlockOverflows, {kBlocks}},
      {"zero-block-gives-nan", kZeroBlockGivesNan, {kBlocks}},
      {"none",
       kNone,
       {"quantize",
        "dequantize",
        "requantize",
        "fake_quant_min_max",
        "fake_quant_min_max_grad",
        "fake_quant",
        "fake_quant_grad",
        kConv,
        "conv2d",
        "depthwise_conv2d",
        "fully_connected",
        "matmul",
        "add",
        "sub",
        "mul",
        "average_pool2d",
        "mean",
        "softmax",
        "logistic",
        "leaky_relu",
        "resize",
        kBlocks}},
  };
  return kFaults;
}

const Fault& FaultNamed(std::string_view name) {
  const auto found = std::ranges::find(AllFaults(), name, &Fault::name);
  if (found == AllFaults().end())
    throw InputError(UnknownChoice("fault", name, NamesOf(AllFaults())));
  return *found;
}

std::unique_ptr<Implementation> MakeImplementation(const Fault& fault) {
  return std::make_unique<FaultyKernels>(fault);
}

}  // namespace qverify::faults
