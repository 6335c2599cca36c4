#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/wire.h"
#include "tools/hosts/process.h"
#include "tools/hosts/program.h"

namespace qverify::hosts {

// Keeps one process answering, and starts another whenever that one is lost.
class Conversation {
 public:
  Conversation(std::vector<std::string> command, const HostSettings& settings);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the regular expressions on its way are constants.
  ~Conversation() { Restart(); }

  // Returns the reply to the greeting, if there is one. Throws InputError if it cannot start.
  std::string Start();

  Reply Ask(Question question, const std::vector<OutputSpec>& wanted);

  // The next question goes to a new process.
  void Restart();

  // Waits for the process to exit. Gives a crash if it, or one that Restart() ended, did so with a
  // failure status.
  std::optional<Reply> Finish();

 private:
  std::string NextId() { return std::to_string(next_id_++); }
  double Limit(const Question& question, const std::vector<OutputSpec>& wanted) const;
  Reply Mishap(const Process::Answer& answer, double limit);
  void End(double seconds);

  std::vector<std::string> command_;
  std::filesystem::path folder_;
  double timeout_;
  bool is_timeout_given_;
  double start_timeout_;
  std::optional<Process> process_;
  std::optional<Reply> bad_exit_;
  uint64_t next_id_ = 0;
  bool greets_ = true;
  double time_to_start_ = 0;  // What its first case may take besides, if it is not greeted.
  double slowest_ = 0;
  bool has_answered_ = false;
  bool has_hung_ = false;
  bool is_patient_ = true;  // The next case gets the whole timeout.
};

}  // namespace qverify::hosts
