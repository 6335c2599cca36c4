// The options that several commands share. Each command adds its own, in its file.
#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "reports/baseline.h"
#include "tools/config/subjects.h"

namespace qverify::cli {

inline constexpr int kExitPass = 0;
inline constexpr int kExitFail = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitNothingChecked = 3;
inline constexpr int kExitBySignal = 128;  // Plus its number.

inline constexpr const char* kFailuresFolder = "qverify-failures";
inline constexpr const char* kCampaignFolder = "qverify-campaign";

// What a run reads and writes besides its renderings, so that no output replaces an input.
struct FilesOfRun {
  // Leaves out those that are absent.
  void Reads(std::initializer_list<std::optional<std::string>> files) {
    for (const auto& file : files) {
      if (file) inputs.push_back(*file);
    }
  }
  void ReadsAll(const std::vector<std::string>& files) {
    inputs.insert(inputs.end(), files.begin(), files.end());
  }

  std::vector<std::string> inputs;
  std::vector<std::pair<std::string, std::string>> outputs;  // Each flag, and its file.
  std::vector<std::string> campaigns;
  config::Wanted wanted;               // An implementation and a configuration name more inputs.
  std::optional<std::string> profile;  // So may a profile.
  bool uses_configuration = true;
  bool may_replace_configuration = false;
  bool out_is_a_file = false;
};

// What was typed, and where the results go.
struct Options {
  virtual ~Options() = default;
  virtual FilesOfRun Files() const { return {.inputs = files}; }

  std::string command;
  std::vector<std::string> arguments;  // As typed, from the command on.
  std::vector<std::string> files;      // The words that are no options.
  std::optional<std::string> out;
  std::optional<std::string> json;
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  std::optional<std::string> html;
  std::optional<std::string> baseline;
  size_t max_loss = reports::kDefaultMaxLoss;
  bool verbose = false;
};

// For the commands that give cases to an implementation, or judge recorded ones.
struct RunOptions : Options, config::Wanted {
  FilesOfRun Files() const override {
    FilesOfRun own = {.inputs = files, .wanted = *this, .profile = profile};
    own.Reads({profile, config});
    return own;
  }
  // Where failures are saved, if they are.
  virtual std::optional<std::string> FailuresFolder() const {
    return out.value_or(kFailuresFolder);
  }
  // Whether it judges arrays that an earlier run of a kernel left.
  virtual bool JudgesDumps() const { return false; }

  std::optional<std::string> profile;
  std::string data_root;
  uint64_t seed = 0;
  std::optional<size_t> cases;
  std::optional<double> seconds;
  std::optional<std::string> shard;
  std::optional<size_t> shrink_calls;
  size_t jobs = std::max(1U, std::thread::hardware_concurrency());
};

// For the commands that take an operator's parameters, from flags or from files.
struct ParameterOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.ReadsAll(profiles);
    return own;
  }

  std::vector<std::string> profiles;
  std::vector<std::string> settings;  // NAME=VALUE.
};

// For those that take a model's dumps, or one operator's arrays.
struct DumpOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.Reads({scale, zero_point});
    own.ReadsAll(inputs);
    own.ReadsAll(outputs);
    own.ReadsAll(dumps);
    return own;
  }
  bool JudgesDumps() const override { return !dumps.empty() || !outputs.empty(); }

  std::vector<std::string> dumps;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<std::string> scale;
  std::optional<std::string> zero_point;
  std::vector<std::string> settings;  // NAME=VALUE.
};

}  // namespace qverify::cli
