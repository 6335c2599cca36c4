#include "fuzz/session.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "tools/hosts/files.h"
#include "tools/hosts/sanitizer_report.h"

// Only a build that counts lines has it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((weak)) int __llvm_profile_write_file();

namespace qverify::fuzz {
namespace {

constexpr auto kReportInterval = std::chrono::milliseconds(200);
constexpr size_t kFirstFailuresKept = 8;

// With a short turn and a slow start, it goes on until it has run this many inputs.
constexpr size_t kFewestExecutions = 20;

std::FILE* supervisor = nullptr;

void AbortIfFailed(const InputResult& outcome) {
  if (outcome.verdict == CaseVerdict::kSkipped) fmt::print(stderr, "{}", campaign::kSkippedLine);
  if (outcome.verdict != CaseVerdict::kFailed) return;
  const std::string cause = outcome.reason.substr(0, outcome.reason.find('\n'));
  fmt::print(stderr, "ERROR: {}\n{}{}\n", outcome.reason, hosts::kSummary, cause);
  std::abort();
}

}  // namespace

void RedirectOutput() {
  supervisor = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  const int log = open(campaign::kLogFile, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  dup2(log, STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  close(log);
}

void Tell(const std::string& json) {
  fmt::print(supervisor, "{}\n", json);
  std::fflush(supervisor);
}

Session::Session(campaign::Job job, Target target, bool fuzzing)
    : job_(std::move(job)), target_(std::move(target)), fuzzing_(fuzzing) {
  progress_.obstacle = target_.obstacle;
  progress_.done = !progress_.obstacle.empty();
  if (fuzzing_ && progress_.done) Report();
}

InputResult Session::Try(Bytes input) const {
  try {
    return target_.run(input);
  } catch (const std::exception& error) {
    return InputResult::Failed(error.what());
  }
}

// A fault that is easy to find must not fill the disk, nor hide all that come later.
void Session::Keep(Bytes input) {
  ++failures_;
  if (failures_ > kFirstFailuresKept && !std::has_single_bit(failures_)) return;
  const std::string name = fmt::format("{}{:012}", campaign::kWrongAnswer, failures_);
  hosts::ReplaceFile(std::filesystem::path(campaign::kFailedInputs) / name,
                     {reinterpret_cast<const char*>(input.data()), input.size()});
}

void Session::Report() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  progress_.megabytes = usage.ru_maxrss / 1024;
  Tell(ProgressJson(progress_));
  reported_ = Clock::now();
  if (!progress_.done) return;
  if (__llvm_profile_write_file != nullptr) __llvm_profile_write_file();
  // libFuzzer would take exit() for a fault of the target.
  std::_Exit(EXIT_SUCCESS);
}

void Session::Count(CaseVerdict verdict) {
  ++progress_.executions;
  if (verdict == CaseVerdict::kPassed) ++progress_.passed;
  if (verdict == CaseVerdict::kSkipped) ++progress_.skipped;
}

bool Session::Run(Bytes input) {
  const InputResult outcome = Try(input);
  if (!fuzzing_) {
    AbortIfFailed(outcome);
    return true;
  }
  const bool has_failed = outcome.verdict == CaseVerdict::kFailed;
  if (is_past_corpus_) Count(outcome.verdict);
  if (has_failed) Keep(input);
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  progress_.done = progress_.executions >= job_.executions ||
                   (has_failed && job_.ends_at_failure) ||
                   (elapsed.count() >= job_.seconds && progress_.executions >= kFewestExecutions);
  if (progress_.done || Clock::now() - reported_ >= kReportInterval) Report();
  return !has_failed;
}

}  // namespace qverify::fuzz
