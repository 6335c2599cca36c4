// The attributes and inputs that --set gives.

#pragma once

#include <string>
#include <vector>

#include "core/case.h"
#include "core/formats/model/array_file.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

// Each --set, with --scale and --zero-point as NAME=VALUE too.
std::vector<std::string> SettingsOf(const DumpOptions& options);

// The attributes and inputs that the settings give. A value may be a list, or the path of an array.
// Throws InputError.
CaseData SettingsData(const Operator& op, const std::vector<std::string>& settings);

// The one array of a file. Throws InputError.
ArrayFile OneArray(const std::string& path);

}  // namespace qverify::cli
