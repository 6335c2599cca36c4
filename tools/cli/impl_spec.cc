#include "tools/cli/impl_spec.h"

#include <utility>

#include "core/input_error.h"
#include "core/text.h"
#include "optimized/implementation.h"
#include "reference/reference.h"

namespace qverify::cli {
namespace {

class WithOwnProfile : public Implementation {
 public:
  WithOwnProfile(std::unique_ptr<Implementation> inner, ProfilePtr profile)
      : inner_(std::move(inner)), profile_(std::move(profile)) {}

  std::string name() const override { return inner_->name() + "@" + profile_->Spelling(); }
  Reply Run(const Case& input, const Profile& /*judged_by*/) const override {
    return inner_->Run(input, *profile_);
  }

 private:
  std::unique_ptr<Implementation> inner_;
  ProfilePtr profile_;
};

}  // namespace

ImplSpec ImplSpec::Parse(const std::string& text) {
  const size_t at = text.find('@');
  const std::string name = text.substr(0, at);
  const size_t colon = name.find(':');
  ImplSpec spec = {name.substr(0, colon), colon == std::string::npos ? "" : name.substr(colon + 1)};
  if (name != "reference" && spec.kind != "highway") {
    throw InputError("--impl",
                     UnknownChoice("implementation", name,
                                   {"reference", "highway", "highway:TARGET", "highway:all"}));
  }
  if (at != std::string::npos) {
    spec.own_profile = Within("--impl", [&] { return LoadProfile(text.substr(at + 1)); });
  }
  return spec;
}

Implementations ImplSpec::Make() const {
  Implementations implementations;
  if (kind == "reference") {
    implementations.push_back(reference::MakeImplementation());
  } else {
    implementations = Within("--impl", [&] { return optimized::MakeImplementations(argument); });
  }
  if (!own_profile) return implementations;
  for (auto& implementation : implementations) {
    implementation = std::make_unique<WithOwnProfile>(std::move(implementation), own_profile);
  }
  return implementations;
}

}  // namespace qverify::cli
