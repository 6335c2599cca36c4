// What `identify` finds out about one operator.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/profile.h"

namespace qverify {

// An input that would tell apart profiles which the observations do not.
struct Separator {
  struct Answer {
    std::vector<std::string> profiles;
    Tensors outputs;
  };

  CaseData input;
  Answer one;
  Answer other;
  std::string file;  // Where it was saved, if it was.
};

struct Identification {
  struct Match {
    std::string profile;
    size_t checked = 0;  // The observed elements that it defines.
  };

  std::string op;
  std::string format;   // Empty for an operator that has only one, and for integer codes.
  size_t calls = 0;     // To a black box, those of its opening probe included.
  size_t declined = 0;  // Of those calls.
  size_t observations = 0;
  size_t elements = 0;

  std::vector<Match> matches;  // The built-in profiles that fit every observation.
  std::vector<Separator> separators;
  // Those of the first match; or else an arithmetic without a name that fits; or else none.
  std::vector<Rule> rules;
  // Changes to those rules that fit as well, such as "subnormals = flush".
  std::vector<std::string> open_changes;

  // Such as "rounding = even (ties go to the even code)", for each of the format's telling knobs.
  std::vector<std::string> settings;

  // Where there is no match.
  std::string nearest;
  size_t nearest_wrong = 0;  // Elements.
  size_t nearest_checked = 0;

  std::vector<std::string> notes;

  bool fits() const { return !rules.empty(); }
};

struct Identifications {
  std::vector<Identification> operators;
  std::vector<std::string> misfits;  // The layers of a dump that no arithmetic fits.
  std::string profile_file;          // The one that `identify` wrote, if it wrote one.
};

// For example "matches tflite, cmsis-nn".
std::string FitText(const Identification& found);

// The profiles that match for every operator of which anything was observed.
std::vector<std::string> CommonMatches(const std::vector<Identification>& all);

}  // namespace qverify
