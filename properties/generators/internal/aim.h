// Steers a generator into each rule of a profile, and onto the boundaries between them.
#ifndef QVERIFY_PROPERTIES_GENERATORS_INTERNAL_AIM_H_
#define QVERIFY_PROPERTIES_GENERATORS_INTERNAL_AIM_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/profile.h"
#include "properties/generators/choices.h"

namespace qverify::generators {

using Words = std::initializer_list<Weighted<std::string_view>>;

class Aim {
 public:
  // `rules` are all those of one operator. `target` is one of them, or null for any.
  Aim(std::span<const Rule* const> rules, const Rule* target) : rules_(rules), target_(target) {}

  // One of the `options` for a fact, which the target allows if it allows any.
  std::string_view Word(Choices& choices, std::string_view fact, Words options) const;
  DType Type(Choices& choices, std::string_view fact, Words options) const;
  bool Flag(Choices& choices, std::string_view fact, int percent_true) const;

  // Now and then, a value of an integer fact on either side of a place where the rule changes, or
  // where a long vector body ends. The fact "channels" stands for a convolution's output channels.
  std::optional<int64_t> Boundary(Choices& choices, std::string_view fact) const;

 private:
  bool Allows(std::string_view fact, const Fact& value) const;
  std::vector<int64_t> Boundaries(std::string_view fact) const;

  std::span<const Rule* const> rules_;
  const Rule* target_;
};

}  // namespace qverify::generators

#endif  // QVERIFY_PROPERTIES_GENERATORS_INTERNAL_AIM_H_
