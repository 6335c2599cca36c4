// The bounds of an operator with weights.

#pragma once

#include <vector>

#include "reference/bounds/best_bounds.h"
#include "reference/bounds/operators/conv_terms.h"

namespace qverify::reference {

// A layer, and what is known of its sums.
struct ConvSurvey {
  explicit ConvSurvey(const Case& layer);

  // In units of the sums, and 0 for a float32 bias.
  Real IntegerBias(size_t channel) const;

  const Case& given;
  Case small;  // The same on few pixels. All else refers to this.
  ConvTerms terms;
  std::vector<Extremes> channels;
};

// The least and greatest accumulators, with their witnesses.
void AddAccumulators(const ConvSurvey& survey, const Profile& profile, LayerBounds& layer);

// Needs the layer's accumulators.
void AddHazards(const ConvSurvey& survey, LayerBounds& layer);

// Against the real-number result. These two throw NoBounds.
void OfferConvError(const ConvSurvey& survey, const Profile& profile, bool corrected,
                    BestBounds& best);
void OfferConvDifference(const ConvSurvey& survey, const Profile& first, const Profile& second,
                         bool corrected, BestBounds& best);

}  // namespace qverify::reference
