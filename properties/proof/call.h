// Runs an implementation on tensors of one length, and compares its outputs with the staircases.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/implementation.h"
#include "properties/proof/expected.h"

namespace qverify::proof {

// The inputs whose outputs were wrong: against Allowance::corrected, and against as_framework.
using Wrong = std::array<std::vector<Stretch>, 2>;

class Call {
 public:
  // Refers to the implementation and the profile.
  Call(const Implementation& implementation, const ScalarFunction& function, const Profile& profile,
       int64_t length, Allowance allowance);

  int64_t length() const { return length_; }
  double own_seconds() const { return own_seconds_; }

  // Runs the inputs of `stretch`, with its last one repeated to fill the tensor. They must be of
  // one kind. Appends those that go wrong, or gives the reply if there are no outputs.
  std::optional<Reply> Check(Stretch stretch, Wrong& wrong);

 private:
  std::optional<uint64_t> ConstantOutput(Stretch stretch) const;
  void Spell(const Outputs& outputs, Stretch stretch, std::vector<std::byte>& bytes);
  void Compare(const std::vector<std::byte>& expected, Stretch stretch,
               std::vector<Stretch>& wrong);
  std::optional<Reply> Run();

  Domain domain_;
  int64_t length_;
  Allowance allowance_;
  DType output_;
  std::unique_ptr<Repeater> repeater_;
  std::vector<uint64_t> bits_;
  std::array<std::vector<std::byte>, 2> expected_;
  double own_seconds_ = 0;
};

}  // namespace qverify::proof
