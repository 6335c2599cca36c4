#include "reference/bounds/bounds.h"

#include "core/operator.h"
#include "reference/bounds/elementwise.h"
#include "reference/bounds/gradients.h"
#include "reference/bounds/operators/own_bounds.h"
#include "reference/bounds/operators/small_floats.h"
#include "reference/bounds/table.h"
#include "reference/parameters.h"

namespace qverify::reference {
namespace {

// A grid of more steps takes too long to survey for the sake of one test input.
constexpr int64_t kMostQuickSteps = 256;

using Surveys = std::vector<Survey>;

void OfferOwnBounds(const ScalarFunction& function, bool is_gradient, const Profile& profile,
                    BestBounds& best) {
  ForEachPlace(function, {&profile}, /*corrected=*/true, [&](const Surveys& surveys) {
    if (is_gradient) return OfferMaskBounds(surveys[0], profile, best);
    OfferForwardBounds(surveys[0], best);
  });
}

void OfferDifferences(const ScalarFunction& function, bool is_gradient,
                      const std::vector<const Profile*>& profiles, bool corrected,
                      BestBounds& best) {
  const std::string name = corrected ? "difference" : "difference_with_defect";
  ForEachPlace(function, profiles, corrected, [&](const Surveys& surveys) {
    if (is_gradient) return OfferMaskDifference(surveys[0], surveys[1], name, best);
    OfferDifference(surveys[0], surveys[1], name, !corrected, best);
  });
}

void AddElementwise(const Case& input, const Profile& profile, const Profile* other,
                    LayerBounds& layer) {
  const bool is_gradient = input.op().Has(Role::kGradients);
  const bool has_defect = HasDefect(input, profile);
  BestBounds best;
  for (const ScalarFunction& function : ScalarFunction::AllOf(input)) {
    OfferOwnBounds(function, is_gradient, profile, best);
    if (has_defect && !is_gradient) {
      ForEachPlace(function, {&profile}, /*corrected=*/false, [&](const Surveys& surveys) {
        OfferError(surveys[0], "error_with_defect", /*shows_defect=*/true, best);
      });
    }
    if (other == nullptr) continue;
    OfferDifferences(function, is_gradient, {&profile, other}, /*corrected=*/true, best);
    if (!has_defect && !HasDefect(input, *other)) continue;
    OfferDifferences(function, is_gradient, {&profile, other}, /*corrected=*/false, best);
  }
  if (is_gradient) OfferSumBound(input, best);
  best.WriteTo(profile, layer);
}

void AddSmallFloats(const Case& input, const Profile& profile, const Profile* other,
                    LayerBounds& layer) {
  if (!ScalarFunction::CanDescribe(input)) throw NoBounds{"its blocks are too long to survey"};
  BestBounds best;
  for (const ScalarFunction& function : ScalarFunction::AllOf(input)) {
    for (const bool corrected : {true, false}) {
      const std::string mark = corrected ? "" : "_with_defect";
      if (function.varied() != ScalarFunction::Varied::kUnderPeak &&
          (corrected || HasDefect(function.CaseOf(1, 0), profile))) {
        ForEachPlace(function, {&profile}, corrected, [&](const Surveys& surveys) {
          OfferSmallFloatBounds(surveys[0], mark, best);
        });
      }
      // Codes under different scales cannot be compared.
      if (other == nullptr || function.varied() == ScalarFunction::Varied::kUnderPeak) continue;
      ForEachPlace(function, {&profile, other}, corrected, [&](const Surveys& surveys) {
        OfferCodeDifference(surveys[0], surveys[1], mark, best);
      });
    }
  }
  best.WriteTo(profile, layer);
}

// Puts the inputs that attain the bounds into those elements which use the first entry of the
// parameters.
std::optional<Case> WithWorstInputs(const Case& input, const Profile& profile, uint64_t pick) {
  const Tensor& x = DataOf(input.data());
  if (x.size() == 0 || Bits(x.dtype()) > 32 || MostSteps(input) > kMostQuickSteps)
    return std::nullopt;
  const ScalarFunction function = ScalarFunction::AllOf(input).front();
  BestBounds best;
  OfferOwnBounds(function, input.op().Has(Role::kGradients), profile, best);
  std::vector<uint64_t> witnesses;
  for (const Candidate& candidate : best.all()) {
    if (candidate.input) witnesses.push_back(function.domain().BitsAt(*candidate.input));
  }
  if (witnesses.empty()) return std::nullopt;

  const ParameterMap map(x.shape(), function.placement());
  std::vector<uint64_t> bits(x.size());
  for (size_t i = 0; i < bits.size(); ++i) {
    bits[i] = map.EntryOf(i) == 0 ? witnesses[pick++ % witnesses.size()] : x.BitsAt(i);
  }
  CaseData data = input.data();
  DataOf(data) = Tensor::OfBits(x.dtype(), x.shape(), bits);
  return Case(std::move(data));
}

}  // namespace

LayerBounds BoundsOf(const Case& input, const Profile& profile, const Profile* other) {
  LayerBounds layer = {.op = std::string(input.op().name),
                       .profile = profile.name,
                       .other_profile = other == nullptr ? "" : other->name};
  try {
    if (input.op().Has(Role::kWeights)) {
      AddWeightedBounds(input, profile, other, layer);
    } else if (IsOfSmallFloats(input)) {
      AddSmallFloats(input, profile, other, layer);
    } else if (input.is_elementwise() && !input.op().is_tabular) {
      AddElementwise(input, profile, other, layer);
    } else if (input.op().Has(Role::kCodes)) {
      AddTableBounds(input, profile, other, layer);
      AddSumBounds(input, profile, layer);
    }
  } catch (const NoBounds& none) {
    layer.skipped = none.why;
  }
  if (layer.bounds.empty() && layer.skipped.empty()) {
    layer.skipped = layer.notes.empty() ? "it has no quantization grid" : layer.notes.front();
    layer.notes.clear();
  }
  return layer;
}

std::optional<Case> WithWitnesses(const Case& input, const Profile& profile, uint64_t pick) try {
  if (input.op().Has(Role::kWeights)) return WithExtremeSum(input, pick);
  if (!input.is_elementwise() || input.op().is_tabular || IsOfSmallFloats(input))
    return std::nullopt;
  return WithWorstInputs(input, profile, pick);
} catch (const NoBounds&) {
  return std::nullopt;
}

}  // namespace qverify::reference
