#include "reference/bounds/operators/own_bounds.h"
#include "core/operator.h"
#include "reference/bounds/operators/conv_inputs.h"
#include "reference/bounds/operators/convolution.h"

namespace qverify::reference {

// The accumulators depend on no profile, so they stand even if a profile cannot take the layer.
void AddWeightedBounds(const Case& input, const Profile& profile, const Profile* other,
                       LayerBounds& layer) {
  const ConvSurvey survey(input);
  AddAccumulators(survey, profile, layer);
  AddHazards(survey, layer);
  if (!survey.terms.op().rescaling) return;

  BestBounds best;
  try {
    OfferConvError(survey, profile, /*corrected=*/true, best);
    const bool has_defect = HasDefect(input, profile);
    if (has_defect) OfferConvError(survey, profile, /*corrected=*/false, best);
    if (other != nullptr) OfferConvDifference(survey, profile, *other, /*corrected=*/true, best);
    if (other != nullptr && (has_defect || HasDefect(input, *other))) {
      OfferConvDifference(survey, profile, *other, /*corrected=*/false, best);
    }
  } catch (const NoBounds& none) {
    best.Note("Some bounds are missing: " + none.why + ".");
  }
  best.WriteTo(profile, layer);
}

Case WithExtremeSum(const Case& input, uint64_t pick) {
  const ConvTerms terms(input);
  const Extremes extremes(terms.RangesOf(pick / 2 % terms.op().output_channels));
  return WithImage(input, pick % 2 == 0 ? ImageOfLeast(terms, extremes.least.place)
                                        : ImageOfGreatest(terms, extremes.greatest.place));
}

void AddSumBounds(const Case& input, const Profile& profile, LayerBounds& layer) {
  int64_t count = 0;
  if (const auto* mean = std::get_if<MeanOp>(&input.operation()))
    count = static_cast<int64_t>(ElementCount(mean->reduced));
  if (const auto* pool = std::get_if<AveragePoolOp>(&input.operation()))
    count = std::min(pool->height.kernel, pool->height.input) *
            std::min(pool->width.kernel, pool->width.input);
  if (count == 0) return;
  const IntRange codes = RangeOf(DataOf(input.data()).dtype());
  BestBounds best;
  best.Offer({"accumulator_min", count * codes.min, "sums", Certainty::kUpper, Worst::kLeast});
  best.Offer({"accumulator_max", count * codes.max, "sums"});
  best.WriteTo(profile, layer);
}

}  // namespace qverify::reference
