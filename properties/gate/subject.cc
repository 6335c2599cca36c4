#include "properties/gate/subject.h"

#include <algorithm>

#include "properties/generators/traits.h"
#include "properties/operator_properties.h"

namespace qverify {
namespace {

class HeldImplementation : public Implementation {
 public:
  HeldImplementation(std::unique_ptr<Implementation> inner, ProfilePtr profile, std::string name)
      : inner_(std::move(inner)), profile_(std::move(profile)), name_(std::move(name)) {}

  std::string name() const override { return name_; }
  Reply Run(const Case& input, const Profile& /*judged_by*/) const override {
    return inner_->Run(input, *profile_);
  }
  std::unique_ptr<Repeater> Repeat(const Case& input, const Profile& /*judged_by*/) const override {
    return inner_->Repeat(input, *profile_);
  }
  std::unique_ptr<Implementation> Twin() const override {
    std::unique_ptr<Implementation> twin = inner_->Twin();
    return twin ? HeldTo(std::move(twin), profile_, name_) : nullptr;
  }
  bool is_outside() const override { return inner_->is_outside(); }
  std::optional<Supports> supports() const override { return inner_->supports(); }
  Introduction introduction() const override { return inner_->introduction(); }
  Reply DumpModel(const Attrs& files) const override { return inner_->DumpModel(files); }
  void Restart() const override { inner_->Restart(); }
  std::optional<Reply> Finish() const override { return inner_->Finish(); }
  std::optional<Reply> RunInvalid(const CaseData& invalid,
                                  const Profile& /*judged_by*/) const override {
    return inner_->RunInvalid(invalid, *profile_);
  }

 private:
  std::unique_ptr<Implementation> inner_;
  ProfilePtr profile_;
  std::string name_;
};

// A small float that it does not name would be a type that it may never have heard of.
Subset DeclaredBy(const Subject& subject, const Operator& op) {
  Subset subset;
  if (subject.supports && subject.Offers(op.name))
    subset.required = subject.supports->find(op.name)->second;
  for (const Trait& trait : TraitsOf(op)) {
    if (subject.is_outside() && trait.has_types_on_request &&
        std::ranges::count(subset.required, trait.name, &Guard::fact) == 0)
      subset.forbidden.push_back({TypeGuard(trait.name, IsSmallFloat)});
  }
  return subset;
}

}  // namespace

std::unique_ptr<Implementation> HeldTo(std::unique_ptr<Implementation> inner, ProfilePtr profile,
                                       std::string name) {
  return std::make_unique<HeldImplementation>(std::move(inner), std::move(profile),
                                              std::move(name));
}

ProfilesByOp UsualProfiles() {
  ProfilesByOp profiles;
  for (const Operator& op : AllOperators())
    profiles.emplace(op.name, BuiltinProfile(op.usual_profile));
  return profiles;
}

ProfilesByOp ForEveryOperator(const ProfilePtr& profile) {
  ProfilesByOp profiles;
  for (const Operator& op : AllOperators()) profiles.emplace(op.name, profile);
  return profiles;
}

bool Subject::Offers(std::string_view op) const {
  if (supports) return supports->contains(op);
  return !is_outside() || !PropertiesOf(OperatorNamed(op)).is_on_request ||
         std::ranges::count(asked_for, op) > 0;
}

bool Subject::Declares(const Case& input) const {
  if (!Offers(input.op().name)) return false;
  const Subset declared = DeclaredBy(*this, input.op());
  return (declared.required.empty() && declared.forbidden.empty()) ||
         declared.Contains(Describe(input));
}

void Subject::Declare(const std::optional<Supports>& more) {
  if (!supports || !more) {
    if (more) supports = more;
    return;
  }
  std::erase_if(*supports, [&](const auto& entry) { return !more->contains(entry.first); });
  for (auto& [op, condition] : *supports) {
    condition.insert(condition.end(), more->at(op).begin(), more->at(op).end());
  }
}

void Subject::Finish(Report& report) const {
  for (const auto& implementation : implementations) {
    if (std::optional<Reply> ending = implementation->Finish())
      report.exits.push_back({implementation->name(), ending->message, ending->log});
  }
}

Subset Subject::SubsetOf(const Operator& op) const {
  Subset subset = DeclaredBy(*this, op);
  if (!is_outside()) return subset;
  for (const Trait& trait : TraitsOf(op)) {
    if (std::ranges::count(subset.required, trait.name, &Guard::fact) > 0) continue;
    if (!trait.on_request.empty())
      subset.forbidden.push_back({Guard::Equal(trait.name, trait.on_request)});
  }
  return subset;
}

}  // namespace qverify
