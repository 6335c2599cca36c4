#include "properties/probe/limits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "properties/generators/traits.h"

namespace qverify {
namespace {

constexpr size_t kLeastSupport = 3;

// There are so many pairs that some fit a few refusals by chance.
constexpr size_t kLeastPairSupport = 6;
constexpr double kMostChanceOfPair = 1e-5;

// A subset of a list of cases, with one bit for each.
class Cases {
 public:
  // Those whose value passes `test`.
  template <class Value, class Test>
  Cases(const std::vector<Value>& values, const Test& test) : words_(values.size() / 64 + 1) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (test(values[i])) words_[i / 64] |= uint64_t{1} << (i % 64);
    }
  }

  size_t CountWith(const Cases& other) const {
    size_t count = 0;
    for (size_t i = 0; i < words_.size(); ++i) count += std::popcount(words_[i] & other.words_[i]);
    return count;
  }
  size_t count() const { return CountWith(*this); }

  Cases Within(Cases other) const {
    for (size_t i = 0; i < words_.size(); ++i) other.words_[i] &= words_[i];
    return other;
  }

  void Remove(const Cases& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
  }

 private:
  std::vector<uint64_t> words_;
};

struct Candidate {
  Condition condition;
  Cases taken;
  Cases refused;
  double weight = 1;
};

std::vector<Fact> Column(const std::vector<Facts>& cases, std::string_view trait) {
  std::vector<Fact> values(cases.size());
  std::ranges::transform(cases, values.begin(),
                         [&](const Facts& traits) { return traits.at(trait); });
  return values;
}

// What a generator draws directly is likelier to be a kernel's limit than what follows from it.
std::vector<Candidate> Singles(const Operator& op, const Answers& answers) {
  std::vector<Candidate> singles;
  for (const Trait& trait : TraitsOf(op)) {
    const std::vector<Fact> taken = Column(answers.taken, trait.name);
    const std::vector<Fact> refused = Column(answers.refused, trait.name);
    for (const Guard& statement : Statements(trait)) {
      const auto allows = [&](const Fact& value) { return statement.Allows(value); };
      singles.push_back({{statement},
                         Cases(taken, allows),
                         Cases(refused, allows),
                         trait.kind == Trait::Kind::kDrawn ? 1 : 0.7});
    }
  }
  return singles;
}

std::vector<Candidate> Pairs(const std::vector<Candidate>& singles, const Cases& unexplained,
                             size_t taken) {
  // If refusals fell on cases at random, each case would be refused with this chance.
  const double chance =
      static_cast<double>(unexplained.count()) / static_cast<double>(unexplained.count() + taken);
  std::vector<Candidate> pairs;
  for (auto first = singles.begin(); first != singles.end(); ++first) {
    const Cases refused = first->refused.Within(unexplained);
    for (auto second = singles.begin(); second != first; ++second) {
      const size_t support = refused.CountWith(second->refused);
      if (support < kLeastPairSupport || first->taken.CountWith(second->taken) > 0) continue;
      if (std::pow(chance, support) > kMostChanceOfPair) continue;
      pairs.push_back({{second->condition[0], first->condition[0]},
                       first->taken.Within(second->taken),
                       refused.Within(second->refused),
                       first->weight * second->weight});
    }
  }
  return pairs;
}

// Takes the candidate that explains the most, again and again.
void Cover(std::vector<Candidate> candidates, size_t least, Cases& unexplained,
           std::vector<Candidate>& limits) {
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.taken.count() > 0; });
  while (!candidates.empty()) {
    const auto best = std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
      return candidate.weight * static_cast<double>(candidate.refused.CountWith(unexplained));
    });
    if (best->refused.CountWith(unexplained) < least) return;
    unexplained.Remove(best->refused);
    limits.push_back(*best);
  }
}

// An early choice may explain nothing that the later ones do not.
void DropNeedless(std::vector<Candidate>& limits) {
  for (size_t i = 0; i < limits.size();) {
    Cases own = limits[i].refused;
    for (size_t other = 0; other < limits.size(); ++other) {
      if (other != i) own.Remove(limits[other].refused);
    }
    if (own.count() >= kLeastSupport) {
      ++i;
    } else {
      limits.erase(limits.begin() + static_cast<ptrdiff_t>(i));
    }
  }
}

}  // namespace

std::vector<LimitRow> Joined(const std::vector<LimitRow>& limits) {
  std::vector<LimitRow> joined;
  for (const LimitRow& limit : limits) {
    const auto* words =
        limit.refused.size() == 1 ? std::get_if<Guard::Words>(&limit.refused[0].allowed) : nullptr;
    const auto same = std::ranges::find_if(joined, [&](const LimitRow& earlier) {
      return words != nullptr && earlier.implementation == limit.implementation &&
             earlier.op == limit.op && earlier.refused.size() == 1 &&
             earlier.refused[0].fact == limit.refused[0].fact;
    });
    if (same == joined.end()) {
      joined.push_back(limit);
    } else {
      std::ranges::copy(*words,
                        std::back_inserter(std::get<Guard::Words>(same->refused[0].allowed)));
    }
  }
  return joined;
}

std::vector<Condition> InferLimits(const Operator& op, const Answers& answers, bool with_pairs) {
  const std::vector<Candidate> singles = Singles(op, answers);
  Cases unexplained(answers.refused, [](const Facts&) { return true; });
  std::vector<Candidate> limits;
  Cover(singles, kLeastSupport, unexplained, limits);
  if (with_pairs) {
    Cover(Pairs(singles, unexplained, answers.taken.size()), kLeastPairSupport, unexplained,
          limits);
  }
  DropNeedless(limits);
  std::vector<Condition> conditions;
  conditions.reserve(limits.size());
  for (Candidate& limit : limits) conditions.push_back(std::move(limit.condition));
  return conditions;
}

}  // namespace qverify
