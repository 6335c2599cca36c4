#pragma once

#include <cstdint>

namespace qverify::faults {

enum class Bug : uint8_t {
  kNone,
  kTiesAway,
  kHalfInputTruncates,
  kReciprocalMultiply,
  kZeroPointBeforeRound,
  kCastBeforeClamp,
  kTailZeroPointOverflows,
  kTailTiesAway,
  kInt8StopsAt127,
  kUnsignedTakesMagnitude,
  kFirstChannelParameters,
  kSubtractInStorageType,
  kParametersOnLastAxis,
  kBlocksInterleaved,
  kInt4NotSignExtended,
  kSingleRounding,
  kRoundingDependsOnWidth,
  kShortMultiplier,
  kPadsWithRawZero,
  kPairSumSaturates,
  kPaddingSidesSwapped,
  kPaddingAxesSwapped,
  kOutputPaddingLeftBlank,
  kDilationIgnored,
  kDilationLostWithStride,
  kKernelChannelsSwapped,
  kBiasFromFirstGroup,
  kFirstImageOnly,
  kActivationIgnored,
  kScalesOnInputChannels,
  kNudgeInDouble,
  kRangeNotMovedToZero,
  kInfinityCastBeforeClamp,
  kMaskExcludesEnds,
  kGradientNotMasked,
  kParameterGradientsFromDx,
};

}  // namespace qverify::faults
