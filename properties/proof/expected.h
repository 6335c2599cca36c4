// What a profile expects of a ScalarFunction, in tensors of any length.

#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/numbers/scalar_function.h"
#include "core/profile.h"
#include "reference/breakpoints/staircase.h"

namespace qverify::proof {

using reference::Staircase;

// The outputs of a tensor: `body` gives the first `body_length`, and `tail` the others.
struct Outputs {
  const Staircase* body = nullptr;
  const Staircase* tail = nullptr;
  int64_t body_length = 0;

  const Staircase& At(int64_t index) const { return index < body_length ? *body : *tail; }
  bool operator==(const Outputs&) const = default;
};

// The two are the same unless the framework has a known defect.
struct Allowance {
  Outputs corrected;
  Outputs as_framework;
  std::string defect;
};

// Thrown where the profile or the reference cannot take a function.
struct CannotProve {
  std::string why;
};

class Expected {
 public:
  // Refers to both.
  Expected(const ScalarFunction& function, const Profile& profile)
      : function_(function), profile_(profile) {}

  // Finds any breakpoints that are not known yet. Throws CannotProve.
  Allowance For(int64_t length);

  // The least length from `length` on that has no tail.
  int64_t WithoutTail(int64_t length) const;

  // These are of all the arithmetics that For() has met, in order. No stretch holds two kinds of
  // float.
  std::vector<Stretch> Defined() const;
  std::vector<int64_t> Edges() const;

 private:
  const Staircase& StaircaseOf(const Arithmetic& arithmetic);
  Outputs OutputsOf(const Arithmetic& arithmetic, const std::optional<Body>& body, int64_t length);

  const ScalarFunction& function_;
  const Profile& profile_;
  std::list<std::pair<Arithmetic, Staircase>> known_;
};

// The lengths at which the inputs beside a breakpoint are run. The longest puts a value into every
// lane and every place of the tail, for vectors of up to 256 elements.
std::vector<int64_t> TailLengths();

}  // namespace qverify::proof
