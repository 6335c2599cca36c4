#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/baseline.h"

namespace qverify::cli {

inline constexpr int kExitPass = 0;
inline constexpr int kExitFail = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitNothingChecked = 3;
inline constexpr int kExitBySignal = 128;  // Plus its number.

inline constexpr const char* kFailuresFolder = "qverify-failures";
inline constexpr const char* kCampaignFolder = "qverify-campaign";

// Every command's options; each command accepts some of them.
struct Options {
  std::string command;
  std::vector<std::string> arguments;  // As typed, from the command on.

  std::optional<std::string> impl;
  std::optional<std::string> profile;
  std::vector<std::string> profiles;  // For the commands that take several.
  std::vector<std::string> ops;
  std::vector<std::string> files;
  std::string data_root;

  uint64_t seed = 0;
  std::optional<size_t> cases;
  std::optional<double> seconds;
  size_t jobs = 1;
  std::vector<std::string> settings;  // NAME=VALUE.
  std::optional<std::string> scale;
  std::optional<std::string> zero_point;
  std::optional<std::string> input;
  std::vector<std::string> outputs;
  std::vector<std::string> dumps;
  std::optional<std::string> export_layer;
  std::optional<std::string> shard;
  std::optional<std::string> resume;
  std::optional<std::string> filter;
  bool peers = false;
  std::vector<std::string> peer_names;
  std::optional<std::string> python;
  size_t threads = 1;
  size_t random_layers = 0;

  std::optional<std::string> case_name;
  std::optional<std::string> output_name;
  std::optional<std::string> index;

  std::optional<std::string> out;
  std::optional<std::string> json;
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  std::optional<std::string> html;
  std::optional<std::string> baseline;
  size_t max_loss = reports::kDefaultMaxLoss;
  bool verbose = false;
  std::optional<std::string> config;
  std::optional<double> timeout;
  std::optional<double> start_timeout;
  std::optional<size_t> shrink_calls;
  std::optional<size_t> min_cases;
  std::optional<std::string> draft;
  std::optional<std::string> log;
  std::optional<std::string> format;
  std::optional<std::string> language;
  bool invalid = false;
  bool force = false;

  std::vector<std::string> targets;
  std::vector<std::string> absorbed;
  std::vector<std::string> reruns;
  std::optional<std::string> promote;
  bool minimize = false;
  bool summary = false;
};

}  // namespace qverify::cli
