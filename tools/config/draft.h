#pragma once

#include <filesystem>
#include <string>

#include "core/report/report.h"
#include "properties/gate/subject.h"

namespace qverify::config {

// A qverify.toml for the implementation `run`, from the report of its first check. Paths in it are
// relative to `folder`.
std::string DraftConfig(const Report& report, const std::string& run,
                        const std::filesystem::path& folder, const ProfilesByOp& profiles);

// A waiver for each cause that can have one, and a comment for each of the others. A waiver names
// its implementation if that is among `names`.
std::string DraftWaivers(const Report& report, const std::vector<std::string>& names);

bool CanBeWaived(const Counterexample& found);

}  // namespace qverify::config
