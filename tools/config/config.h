// qverify.toml, as docs/configuration.md describes it.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/implementation.h"
#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "tools/hosts/program.h"

namespace qverify::config {

inline constexpr std::string_view kUsualFile = "qverify.toml";

struct Entry {
  std::string run;  // As --impl spells it. Empty for a board, which only gets recorded suites.
  hosts::HostSettings host;
  std::optional<Supports> supports;
  ProfilesByOp profiles;
  std::vector<Waiver> waivers;
  std::vector<RequirementRow> requirements;
  std::vector<std::string> asked_for;  // The operators that the command names.
};

struct Config {
  std::string path;
  std::vector<Entry> implementations;  // Each includes what is common.
  Entry common;                        // What holds for any implementation.
};

// Throws InputError, with the line and the key.
Config LoadConfig(const std::string& path);

// Seconds, from a text such as "500ms" or "2h". Throws InputError.
double ParseDuration(const std::string& text);

}  // namespace qverify::config
