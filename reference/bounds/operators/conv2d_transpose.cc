#include "reference/bounds/operators/conv_inputs.h"
#include "reference/bounds/operators/convolution.h"
#include "reference/bounds/operators/own_bounds.h"

namespace qverify::reference {

// The accumulators depend on no profile, so they stand even if a profile cannot take the layer.
void AddOwnBounds(const TransposedConvOp& op, const Case& input, const Profile& profile,
                  const Profile* other, LayerBounds& layer) {
  const ConvSurvey survey(input);
  AddAccumulators(survey, profile, layer);
  AddHazards(survey, layer);
  if (!op.rescaling) return;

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

std::optional<Case> WithOwnWitness(const TransposedConvOp& op, const Case& input, uint64_t pick) {
  const ConvTerms terms(op);
  const Extremes extremes(terms.RangesOf(pick / 2 % terms.op().output_channels));
  return WithImage(input, pick % 2 == 0 ? ImageOfLeast(terms, extremes.least.place)
                                        : ImageOfGreatest(terms, extremes.greatest.place));
}

}  // namespace qverify::reference
