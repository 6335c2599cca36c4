// What has been seen of one operator, and whether a profile is consistent with it.

#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"

namespace qverify::identify {

// A case, and the answer to it. That is never "unsupported".
struct Sample {
  Case input;
  Reply reply;
  std::string where;
  // An arithmetic must give these very outputs. It is not enough that it allows them.
  bool is_exact = false;

  // Whether there are outputs, of the right names, types and shapes.
  bool IsWellFormed() const;
};

// A part of the evidence, which may have an arithmetic of its own.
struct Region {
  Condition when;
  std::optional<Body> body;  // Only its unit and its multiple count.
  bool in_body = false;      // Or else in the tail.
};

// A profile, and how far it has been held against the evidence.
struct Candidate {
  ProfilePtr profile;
  size_t verified = 0;  // Samples.
  size_t checked = 0;   // The elements of those that it defines.
  bool refuted = false;
};

class Evidence {
 public:
  void Add(Sample sample);
  const std::vector<Sample>& samples() const { return samples_; }
  size_t elements() const;
  bool is_exact() const { return !samples_.empty() && samples_.front().is_exact; }

  // Whether the candidate allows every answer. It allows anything where it is undefined or has no
  // rule. A candidate must always come with the same region.
  bool Admits(Candidate& candidate, const Region& region = {});

 private:
  struct Element {
    size_t sample;
    size_t output;
    size_t index;
  };
  // The elements that are defined, or none if one of them is wrong.
  using Checked = std::optional<size_t>;

  bool RefutesAtOnce(const Candidate& candidate, const Region& region);
  Checked Test(size_t sample, const Choice& choice, const Region& region);
  Checked Test(size_t sample, const Arithmetic& arithmetic, const std::optional<Body>& body,
               const Region& region);

  std::vector<Sample> samples_;
  std::vector<bool> well_formed_;
  // The elements that refuted the latest candidates. They refute most of the next ones too.
  std::deque<Element> telling_;
  // For each large sample, since many profiles make the same choice.
  std::vector<std::vector<std::pair<Choice, Checked>>> known_;
};

}  // namespace qverify::identify
