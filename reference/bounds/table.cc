#include "reference/bounds/table.h"

#include <fmt/format.h>

#include "core/numbers/scalar_function.h"
#include "core/operator.h"
#include "reference/bounds/best_bounds.h"
#include "reference/evaluation.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

Evaluation EvaluationOf(const Case& input, const Profile& profile) {
  const Choice choice = ChoiceOf(input, profile, /*corrected=*/true);
  Evaluation evaluation(input, choice.arithmetic, choice.body);
  if (!evaluation.Refusal().empty()) throw NoBounds{std::string(evaluation.Refusal())};
  return evaluation;
}

// The least and the greatest output that are allowed. Absent where it is undefined.
std::optional<Interval> CodesAt(Evaluation& evaluation, size_t index, BestBounds& best) {
  Steps steps;
  const ElementValue y = evaluation.At(index).Element(0, index, steps);
  if (steps.broken_condition().empty()) return y.enclosure.value_or(Interval{y.value, y.value});
  best.Note(fmt::format("The bounds hold only where {}.", steps.broken_condition()));
  return std::nullopt;
}

void OfferRow(const ScalarFunction& function, const std::vector<int64_t>& positions,
              std::string_view constant, const Profile& profile, const Profile* other,
              BestBounds& best) {
  const Case row = function.RowOf(positions, constant);
  Evaluation own = EvaluationOf(row, profile);
  std::optional<Evaluation> others;
  if (other != nullptr) others.emplace(EvaluationOf(row, *other));
  struct Peak {
    std::optional<Real> value;
    size_t index = 0;
    bool is_one_code = true;
  };
  std::map<std::string, Peak> peaks;
  const auto raise = [&](const char* name, const Real& value, size_t index, bool is_one_code) {
    if (Peak& peak = peaks[name]; !peak.value || value > *peak.value)
      peak = {value, index, is_one_code};
  };
  for (size_t i = 0; i < positions.size(); ++i) {
    const std::optional<Interval> y = CodesAt(own, i, best);
    if (!y) continue;
    raise("error", AtLeast(*own.At(i).ErrorOf(i, y->low), *own.At(i).ErrorOf(i, y->high)), i,
          y->low == y->high);
    if (const std::optional<Interval> v = others ? CodesAt(*others, i, best) : std::nullopt)
      raise("difference", AtLeast(y->high - v->low, v->high - y->low), i,
            y->low == y->high && v->low == v->high);
  }
  for (auto peak = peaks.rbegin(); peak != peaks.rend(); ++peak) {
    const auto& [value, index, is_one_code] = peak->second;
    best.Offer({peak->first, *value, "steps",
                is_one_code ? Certainty::kAttained : Certainty::kUpper, Worst::kGreatest,
                function.TextAt(positions[index]), [row] { return Case(row); }});
  }
}

// In vectors, in tails, and with either operand broadcast.
void OfferListed(const ScalarFunction& function, const Profile& profile, const Profile* other,
                 BestBounds& best) {
  const int64_t size = function.TableSize();
  const int64_t codes = function.domain().size();
  const auto offer = [&](int64_t first, int64_t count, int64_t step, std::string_view constant) {
    std::vector<int64_t> positions;
    for (int64_t at = first; at < size && std::ssize(positions) < count; at += step)
      positions.push_back(at);
    OfferRow(function, positions, constant, profile, other, best);
  };
  for (const int64_t length : {7, 256}) {
    for (int64_t first = 0; first < size; first += length) offer(first, length, 1, "");
  }
  for (int64_t code = 0; code < codes && size > codes; ++code) {
    offer(code * codes, codes, 1, function.DataNames()[0]);
    offer(code, codes, codes, function.DataNames()[1]);
  }
}

Real DerivedBound(const Case& input, const Profile& profile) {
  std::optional<Real> bound = EvaluationOf(input, profile).ErrorBound();
  if (!bound) throw NoBounds{"no bound is known for these scales and sizes"};
  return *std::move(bound);
}

}  // namespace

void AddTableBounds(const Case& input, const Profile& profile, const Profile* other,
                    LayerBounds& layer) {
  BestBounds best;
  if (input.op().is_tabular &&
      ScalarFunction::AllOf(input).front().TableSize() <= ScalarFunction::kLargestTable) {
    OfferListed(ScalarFunction::AllOf(input).front(), profile, other, best);
  } else {
    const Real bound = DerivedBound(input, profile);
    best.Offer({"error", bound, "steps"});
    // Codes are whole numbers, and each lies within its bound of the one real-number result.
    if (other != nullptr)
      best.Offer({"difference", Floor(bound + DerivedBound(input, *other)), "steps"});
  }
  best.WriteTo(profile, layer);
}

}  // namespace qverify::reference
