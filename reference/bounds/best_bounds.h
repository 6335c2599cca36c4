// Collects bounds from every entry, channel and place of a case, and keeps the worst of each name.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/profile.h"
#include "core/report/bounds.h"
#include "reference/real.h"

namespace qverify::reference {

// Which of two values is kept.
enum class Worst : uint8_t { kGreatest, kLeast, kFurthestFromZero };

struct Candidate {
  std::string name;
  Real value;
  std::string unit;
  Certainty certainty = Certainty::kUpper;
  Worst worst = Worst::kGreatest;
  std::string at;
  // Makes the witness, and is called only for the worst. If it finds none, the bound is kUpper.
  std::function<std::optional<Case>()> witness;
  bool shows_defect = false;     // The witness is to have the framework's outputs.
  std::optional<int64_t> input;  // Its position, if the witness is one value of x.
  std::string text;              // For the value, if not its decimal.
  std::vector<InputRange> ranges;
};

// Thrown where a profile or its arithmetic cannot take the case.
struct NoBounds {
  std::string why;
};

class BestBounds {
 public:
  void Offer(Candidate candidate);
  void Note(const std::string& note);

  const std::vector<Candidate>& all() const { return candidates_; }

  // Adds the bounds and their witnesses.
  void WriteTo(const Profile& profile, LayerBounds& layer) const;

 private:
  std::vector<Candidate> candidates_;
  std::vector<std::string> notes_;
};

// Adds a witness with the reference's outputs, unless none of those is defined. Gives its name, or
// that of an earlier one with the same input. Empty if there is none.
std::string AddWitness(const std::string& name, const Case& input, const Profile& profile,
                       bool shows_defect, LayerBounds& layer);

// How the framework computes, or if `corrected`, how it would without its known defect.
Choice ChoiceOf(const Case& input, const Profile& profile, bool corrected);

inline bool HasDefect(const Case& input, const Profile& profile) {
  return ChoiceOf(input, profile, /*corrected=*/false).defect.has_value();
}

}  // namespace qverify::reference
