// What an answer to a case could show about two profiles.

#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "core/case.h"
#include "core/expectation.h"
#include "core/profile.h"

namespace qverify::identify {

// Each is about some element that the first profile defines.
struct Contrast {
  bool contradicts = false;  // The second defines it too, and gives a value that the first rejects.
  bool strays = false;       // The second leaves it undefined, and its formula gives such a value.
  bool abstains = false;     // The second leaves it undefined.
};

// The expectations for one case, each worked out once.
class Predictions {
 public:
  explicit Predictions(Case input) : input_(std::move(input)) {}

  const Case& input() const { return input_; }

  // Null if the profile cannot take the case.
  const Expectation* Of(const Profile& profile);
  void Remember(const Profile& profile, Expectation expectation);

  Contrast Between(const Profile& first, const Profile& second);

 private:
  Case input_;
  std::deque<std::pair<Choice, std::optional<Expectation>>> known_;
};

}  // namespace qverify::identify
