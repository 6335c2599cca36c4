#include "tools/campaign/worker.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "tools/hosts/files.h"
#include "tools/hosts/fuzzer.h"
#include "tools/hosts/process.h"
#include "tools/hosts/sanitizer_report.h"

namespace qverify::campaign {
namespace {

using Event = hosts::Process::Event;

constexpr size_t kLongestReport = size_t{1} << 28;
constexpr double kSecondsToStart = 120;
constexpr double kSecondsForever = 1e9;
constexpr int kSecondsToShorten = 5;
constexpr int kMostMegabytes = 4096;
constexpr std::string_view kSuccess = "exited with status 0";

// libFuzzer's lines have the form "#4096 NEW cov: 1234 ft: ...".
size_t EdgesIn(const std::string& log) {
  constexpr std::string_view kKey = " cov: ";
  const size_t at = log.rfind(kKey);
  return at == std::string::npos ? 0 : std::strtoull(log.c_str() + at + kKey.size(), nullptr, 10);
}

}  // namespace

Worker::Worker(std::filesystem::path place, Job job)
    : place_(std::move(place)), job_(std::move(job)) {
  hosts::WriteFile(place_ / kJobFile, JobJson(job_));
  for (const auto& folder : {fresh(), failed(), place_ / kSeedInputs})
    std::filesystem::create_directories(folder);
  Link(hosts::RequireFuzzer("the target " + job_.target), "fuzzer");
}

// libFuzzer runs itself through a shell without quoting, so no path of the user's may be among its
// arguments.
void Worker::Link(const std::filesystem::path& target, const char* name) const {
  std::filesystem::remove(place_ / name);
  std::filesystem::create_symlink(std::filesystem::absolute(target), place_ / name);
}

// Sanitizers make code several times slower.
double Worker::timeout() const {
  return std::ceil(3 * job_.wanted.timeout.value_or(hosts::kDefaultTimeout));
}

std::vector<std::string> Worker::Command(const char* mode, std::vector<std::string> more) const {
  std::filesystem::remove(place_ / kLogFile);
  more.insert(more.begin(), {"./fuzzer", mode, fmt::format("-timeout={:.0f}", timeout()),
                             fmt::format("-rss_limit_mb={}", kMostMegabytes), "-detect_leaks=0",
                             "-report_slow_units=100000"});
  return more;
}

std::string Worker::EndOfLog() const {
  constexpr std::streamoff kBytes = 1 << 16;
  std::ifstream file(place_ / kLogFile, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kBytes));
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string Worker::RunToEnd(const std::vector<std::string>& command, double seconds) const {
  hosts::Process process(command, place_);
  const Event event = process.Exchange("", seconds, kLongestReport).event;
  return event == Event::kEnded ? process.HowItEnded() : "did not end";
}

std::string Worker::Fuzz(const std::filesystem::path& corpus, uint32_t seed,
                         const Observer& observe) const {
  std::filesystem::create_directories(corpus);
  Link(corpus, "corpus");
  // A seed of 0 would ask for a random one. Inputs may be as long as the target allows at once.
  std::vector<std::string> command =
      Command(kFuzzMode,
              {fmt::format("-seed={}", seed | 1), "-len_control=0", "-reload=0", "-print_funcs=0",
               "-entropic_scale_per_exec_time=1", "-entropic_feature_frequency_threshold=1",
               fmt::format("-artifact_prefix={}/", kFailedInputs), "fresh", "corpus", kSeedInputs});
  // The generators vary the lengths of loops by themselves. Counting those would fill the corpus,
  // which each turn must run again.
  if (IsOperatorTarget(job_.target)) command.emplace_back("-use_counters=0");
  // An input that fails is run again, with the stacks of allocations and a longer quarantine.
  command.insert(command.begin(), {"env",
                                   "ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=1:thread_"
                                   "local_quarantine_size_kb=64"});
  hosts::Process process(command, place_);
  while (true) {
    const auto [event, line] =
        process.Exchange("", kSecondsToStart + 2 * timeout(), kLongestReport);
    if (event == Event::kInterrupted) return "";
    if (event != Event::kReply) {
      constexpr size_t kShown = 300;
      const std::string ending = event == Event::kEnded ? process.HowItEnded() : "fell silent";
      const std::string log = EndOfLog() + process.TakeLog();
      return ending + "; it said: " + log.substr(log.size() - std::min(log.size(), kShown));
    }
    const Progress progress = ParseProgress(line);
    observe(progress, EdgesIn(EndOfLog()));
    if (!progress.done) continue;
    process.AskToExit(hosts::Process::kSecondsToExit);
    return "";
  }
}

bool Worker::Merge(const std::filesystem::path& corpus) const {
  Link(corpus, "corpus");
  return RunToEnd(Command(kRunMode,
                          {"-merge=1", "-merge_control_file=merging",
                           fmt::format("-artifact_prefix={}/", kFailedInputs), "fresh", "corpus"}),
                  kSecondsForever) == kSuccess;
}

std::optional<Examination> Worker::Examine() const {
  hosts::Process process({"./fuzzer", kExamineMode}, place_);
  const double patience = 5 * kSecondsToStart + 10 * timeout();
  const auto [event, line] = process.Exchange("", patience, kLongestReport);
  return event == Event::kReply ? std::optional(ParseExamination(line)) : std::nullopt;
}

std::optional<Mishap> Worker::LastMishap() const {
  const std::string log = EndOfLog();
  const std::string cause = hosts::CauseIn(log);
  if (cause.empty()) return std::nullopt;
  const std::string report = hosts::ReportIn(log);
  const bool names_no_place =
      cause.ends_with("deadly signal") || cause.find("interceptors") != std::string::npos;
  return Mishap{
      names_no_place ? cause + hosts::PlaceIn(report) : cause, report,
      cause.ends_with("libFuzzer: timeout") || cause.ends_with("libFuzzer: out-of-memory")};
}

std::optional<Mishap> Worker::Rerun(const std::string& input) const {
  hosts::WriteFile(place_ / "suspect", input);
  const std::string ending =
      RunToEnd(Command(kRunMode, {"suspect"}), kSecondsToStart + 2 * timeout());
  if (ending == kSuccess || Interrupted()) return std::nullopt;
  if (std::optional<Mishap> mishap = LastMishap()) return mishap;
  throw InputError(fmt::format("the fuzzer {}; it said: {}", ending, EndOfLog()));
}

bool Worker::Skipped() const { return EndOfLog().find(kSkippedLine) != std::string::npos; }

std::string Worker::Shorten(const std::string& input) const {
  hosts::WriteFile(place_ / "suspect", input);
  std::filesystem::remove(place_ / "shortest");
  // Each step overwrites the file, so it is of use even if the time runs out.
  RunToEnd(Command(kRunMode, {"-minimize_crash=1", "-exact_artifact_path=shortest",
                              "-max_total_time=2", "suspect"}),
           kSecondsToShorten);
  return std::filesystem::exists(place_ / "shortest") ? hosts::ReadFile(place_ / "shortest")
                                                      : input;
}

}  // namespace qverify::campaign
