#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify {

struct InvalidCase {
  CaseData data;
  std::string spoilt;  // What was done to it, such as "qmin is above qmax".
};

// `valid` with one thing wrong, which the case format itself forbids.
InvalidCase Spoil(const Case& valid, Dice& dice);

// Collects edits of one case, and keeps those that make it invalid.
class Spoilers {
 public:
  explicit Spoilers(const Case& valid) : valid_(valid) {}

  const Case& valid() const { return valid_; }
  std::vector<InvalidCase>& found() { return found_; }

  void Try(std::string spoilt, const std::function<void(CaseData&)>& edit) {
    CaseData data = valid_.data();
    edit(data);
    if (!Case::IfValid(data)) found_.push_back({std::move(data), std::move(spoilt)});
  }

  // Only if the case has that attribute.
  template <class T>
  void TryAttr(const std::string& name, std::string spoilt, const std::function<void(T&)>& edit) {
    if (!valid_.data().attrs.contains(name)) return;
    Try(std::move(spoilt), [&](CaseData& data) { edit(std::get<T>(data.attrs.at(name))); });
  }

  void TrySetting(const std::string& name, const Attr& value, std::string spoilt) {
    if (!valid_.data().attrs.contains(name)) return;
    Try(std::move(spoilt), [&](CaseData& data) { data.attrs[name] = value; });
  }

 private:
  const Case& valid_;
  std::vector<InvalidCase> found_;
};

}  // namespace qverify
