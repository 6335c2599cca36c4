// From --impl and qverify.toml to what a command runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "properties/gate/subject.h"
#include "tools/config/config.h"

namespace qverify::config {

// The options of these names.
struct Wanted {
  std::optional<std::string> impl;
  std::optional<std::string> config;
  std::optional<double> timeout;
  std::optional<double> start_timeout;
  std::vector<std::string> ops;
};

struct Selection {
  std::vector<Entry> entries;
  std::string config_path;  // Empty if no file is used.

  // Throws InputError if there are several.
  const Entry& OnlyEntry() const;
  // The same, or `kernels` if no file is used and --impl is not given. Throws InputError for a
  // board, and for a file without an implementation: the user means a kernel of their own.
  Entry EntryToRun(const std::string& kernels = "highway:all") const;
};

// The qverify.toml of the working folder, or else that of the nearest folder above it.
std::optional<std::string> NearestConfig();

// A file is used if --config names one, if --impl is a name, or with `by_default`, if there is no
// --impl and NearestConfig() finds one. Without --impl, the entries are the file's
// implementations; if it has none, there is one entry, with nothing to run. Throws InputError.
Selection Select(const Wanted& wanted, bool by_default);

// Starts the implementation, if the entry has one. Throws InputError.
Subject MakeSubject(const Entry& entry);

}  // namespace qverify::config
