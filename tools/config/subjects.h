// From --impl and qverify.toml to what a command runs.
#ifndef QVERIFY_TOOLS_CONFIG_SUBJECTS_H_
#define QVERIFY_TOOLS_CONFIG_SUBJECTS_H_

#include <optional>
#include <string>
#include <vector>

#include "properties/subject.h"
#include "tools/config/config.h"

namespace qverify::config {

// The options of these names.
struct Wanted {
  std::optional<std::string> impl;
  std::optional<std::string> config;
  std::optional<double> timeout;
  std::optional<double> start_timeout;
};

struct Selection {
  std::vector<Entry> entries;
  std::string config_path;  // Empty if no file is used.

  // Throws InputError if there are several.
  const Entry& OnlyEntry() const;
  // The same, or the Highway kernels if nothing is declared. Throws InputError for a board.
  Entry EntryToRun() const;
};

// A file is used if --config names one, if --impl is a name, or with `by_default`, if there is no
// --impl and the working folder has a qverify.toml. Without --impl, the entries are the file's
// implementations; if it has none, there is one entry, with nothing to run. Throws InputError.
Selection Select(const Wanted& wanted, bool by_default);

// Starts the implementation, if the entry has one. Throws InputError.
Subject MakeSubject(const Entry& entry);

}  // namespace qverify::config

#endif  // QVERIFY_TOOLS_CONFIG_SUBJECTS_H_
