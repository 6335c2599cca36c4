// Steers a generator: into the subset that an implementation takes, toward a case that it should
// resemble, into each rule of a profile, and onto the boundaries between them.

#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/guard.h"
#include "core/profile.h"
#include "properties/generators/dice.h"
#include "properties/generators/generate.h"

namespace qverify::generators {

using Words = std::initializer_list<Odds<std::string_view>>;

// Steering is a help, not a promise: the caller checks the outline that comes of it.
class Aim {
 public:
  // `rules` are those of the operator. `target` is one of them, or null for any.
  Aim(const Operator& op, std::span<const Rule* const> rules, const Rule* target,
      const Subset& subset, const Condition& preferred, PlannedSize planned)
      : op_(op),
        rules_(rules),
        target_(target),
        subset_(subset),
        preferred_(preferred),
        planned_(planned) {}

  // Fit() gives this size for its trait. The outline is to keep the other dimensions small.
  const PlannedSize& planned() const { return planned_; }
  bool is_planned() const { return !planned_.trait.empty(); }

  // One of the `options` for a trait: in the subset, then of a format that has rules, then
  // preferred, then of the target.
  std::string_view Word(Dice& dice, std::string_view trait,
                        std::span<const Odds<std::string_view>> options) const;
  std::string_view Word(Dice& dice, std::string_view trait, Words options) const {
    return Word(dice, trait, std::span(options.begin(), options.size()));
  }
  DType Type(Dice& dice, std::string_view trait, Words options) const;
  bool Flag(Dice& dice, std::string_view trait, int percent_true) const;

  // `drawn`, or else a number in its place, of at least `least`, that is wanted.
  int64_t Fit(Dice& dice, std::string_view trait, int64_t drawn, int64_t least = 1) const;

  // Whether the rules are of more than one format.
  bool has_several_formats() const;

  // Whether a value is in the subset, and is the preferred one if there is one.
  bool Wants(std::string_view trait, const Fact& value) const;

  // Now and then, a value of an integer fact on either side of a place where the rule changes, or
  // where a long vector body ends. The fact "channels" stands for a convolution's output channels.
  std::optional<int64_t> Boundary(Dice& dice, std::string_view fact) const;

 private:
  // What the subset says about one trait alone.
  struct Bounds {
    std::vector<const Guard*> required;
    std::vector<const Guard*> forbidden;

    bool Allow(const Fact& value) const;
  };

  Bounds BoundsOf(std::string_view trait) const;
  bool InSubset(std::string_view trait, const Fact& value) const {
    return BoundsOf(trait).Allow(value);
  }
  bool InTarget(std::string_view fact, const Fact& value) const;
  bool InFormatWithRules(std::string_view fact, const Fact& value) const;
  std::optional<int64_t> Preferred(std::string_view trait) const;
  std::vector<int64_t> DeclaredEnds(std::string_view trait) const;
  std::vector<int64_t> Boundaries(std::string_view fact) const;

  const Operator& op_;
  std::span<const Rule* const> rules_;
  const Rule* target_;
  const Subset& subset_;
  const Condition& preferred_;
  PlannedSize planned_;
};

}  // namespace qverify::generators
