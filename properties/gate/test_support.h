#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "properties/gate/check.h"
#include "reference/reference.h"

namespace qverify {

using Answerer = std::function<Reply(const Case&, const Profile&)>;

class Scripted : public Implementation {
 public:
  explicit Scripted(Answerer answer, bool is_outside = false)
      : answer_(std::move(answer)), is_outside_(is_outside) {}

  std::string name() const override { return "scripted"; }
  bool is_outside() const override { return is_outside_; }
  Reply Run(const Case& input, const Profile& profile) const override {
    return answer_(input, profile);
  }

 private:
  Answerer answer_;
  bool is_outside_;
};

inline Reply RightReply(const Case& input, const Profile& profile) {
  return reference::MakeImplementation()->Run(input, profile);
}

inline Report CheckOutside(const std::string& op, std::string_view profile, size_t cases,
                           Answerer answer, size_t jobs = 2) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Scripted>(std::move(answer), true));
  return Check({.ops = {op}, .profile = BuiltinProfile(profile), .cases = cases, .jobs = jobs},
               subject);
}

// As the profile onnx, but for its ties.
inline ProfilePtr OnnxWithTiesAway() {
  Profile profile = *BuiltinProfile("onnx");
  for (Rule& rule : profile.rules) {
    if (auto* own = std::get_if<QuantizeArithmetic>(&rule.choice.arithmetic))
      own->rounding = Rounding::kAway;
  }
  return std::make_shared<Profile>(std::move(profile));
}

}  // namespace qverify
