// The reference, one element at a time: for searches that give up at the first disagreement.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/case.h"
#include "core/expectation.h"
#include "core/profile.h"

namespace qverify::reference {

class Evaluation;

// It refers to the case.
class Oracle {
 public:
  Oracle(const Case& input, const Arithmetic& arithmetic, const std::optional<Body>& body);
  ~Oracle();

  // Whether the arithmetic can take the case at all. At() needs that.
  bool TakesCase() const;

  // `output` counts in the order of Case::outputs().
  AllowedElement At(size_t output, size_t index);

 private:
  std::unique_ptr<Evaluation> evaluation_;
};

// Whether an element of the first output lies in the body, rather than the tail.
bool InBody(const Case& input, const Body& body, size_t index);

}  // namespace qverify::reference
