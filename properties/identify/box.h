// An implementation whose arithmetic is to be found, for one operator.

#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/operator.h"
#include "properties/gate/subject.h"
#include "properties/generators/dice.h"
#include "properties/judge/trial.h"

namespace qverify::identify {

// Candidates are held against every answer, so questions are kept small.
Subset SmallCases(Subset subset = {});

class Box {
 public:
  // The subject has one implementation, which takes no notice of the profile that it is given.
  Box(const Operator& op, const Format& format, const Subject& subject);

  // Whether there is any point in asking.
  bool IsOpen() const;

  // The cases that it is thought to take.
  const Subset& subset() const { return subset_; }

  // Absent if it declines. Once it has declined many, it is probed for what it takes.
  std::optional<Reply> Ask(const Trial& trial);

  size_t calls() const { return calls_; }
  size_t declined() const { return declined_; }
  const std::string& refusal() const { return refusal_; }

 private:
  Reply Call(const Trial& trial);
  void LearnLimits();

  const Operator& op_;
  const Format& format_;
  const Subject& subject_;
  Subset subset_;
  size_t calls_ = 0;
  size_t declined_ = 0;
  size_t lost_calls_ = 0;  // In units of CostOf().
  std::string refusal_;    // The first.
  bool was_probed_ = false;
  bool takes_any_ = true;
};

}  // namespace qverify::identify
