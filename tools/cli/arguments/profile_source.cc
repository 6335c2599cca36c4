#include "tools/cli/arguments/profile_source.h"

#include <utility>

#include "core/input_error.h"

namespace qverify::cli {

ProfilePtr GivenProfile(const std::optional<std::string>& option) {
  return option ? LoadProfile(*option) : nullptr;
}

ProfileSource::ProfileSource(const std::optional<std::string>& option,
                             std::optional<ProfilesByOp> fallbacks)
    : given_(GivenProfile(option)), fallbacks_(std::move(fallbacks)) {}

ProfilePtr ProfileSource::For(std::string_view op, const std::string& named,
                              const std::filesystem::path& folder) {
  if (given_) return given_;
  if (named.empty() && !fallbacks_) return BuiltinProfile(OperatorNamed(op).usual_profile);
  if (named.empty() && fallbacks_->contains(op)) return fallbacks_->find(op)->second;
  if (named.empty()) throw InputError("profile", "the case names none, so --profile is needed");
  const std::string spelling = NamesProfileFile(named) ? (folder / named).string() : named;
  ProfilePtr& profile = loaded_[spelling];
  if (!profile) profile = Within("profile", [&] { return LoadProfile(spelling); });
  return profile;
}

ProfilePtr ProfileSource::For(const Case& input, const std::string& named,
                              const std::filesystem::path& folder) {
  if (!given_ && named.empty() && !fallbacks_) return BuiltinProfile(input.format().usual_profile);
  return For(input.op().name, named, folder);
}

}  // namespace qverify::cli
