#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/profile.h"
#include "properties/gate/subject.h"

namespace qverify::cli {

// The value of --profile, or null if there is none. Throws InputError.
ProfilePtr GivenProfile(const std::optional<std::string>& option);

// Decides the profile of each case: that of --profile, else the case's own, else the operator's
// in `fallbacks`, or without those, the usual one.
class ProfileSource {
 public:
  ProfileSource(const std::optional<std::string>& option, std::optional<ProfilesByOp> fallbacks);

  // A path in `named` is relative to `folder`. Throws InputError.
  ProfilePtr For(std::string_view op, const std::string& named,
                 const std::filesystem::path& folder = {});
  ProfilePtr For(const Case& input, const std::string& named,
                 const std::filesystem::path& folder = {});

 private:
  ProfilePtr given_;
  std::optional<ProfilesByOp> fallbacks_;
  std::map<std::string, ProfilePtr> loaded_;
};

}  // namespace qverify::cli
