#include "tools/campaign/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/gate/judged_share.h"
#include "tools/campaign/job.h"
#include "tools/hosts/files.h"
#include "tools/saved/counterexample_file.h"
#include "tools/saved/sealed.h"

namespace qverify::campaign {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(State, subject, replay_arguments, rerun_arguments,
                                                turns, campaign, cases, absorbed)

namespace {

// Names from a stored state become paths, and none may lead out of the folder.
void RequirePlainNames(const State& state) {
  const auto require = [](const std::string& name) {
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos)
      throw InputError("is damaged");
  };
  for (const FuzzTarget& target : state.campaign.targets) require(target.name);
  for (const FuzzFinding& finding : state.campaign.findings) {
    require(finding.target);
    require(finding.file);
  }
}

}  // namespace

Folder::Folder(fs::path path, Opening opening) : path_(std::move(path)) {
  const fs::path file = StateFile();
  if (!fs::exists(file)) {
    if (opening != Opening::kCreateIfMissing) throw InputError(path_.string(), "holds no campaign");
    // A new campaign may start from the corpus of another.
    const auto is_foreign = [](const fs::path& entry) { return entry.filename() != "corpus"; };
    if (std::ranges::any_of(hosts::EntriesOf(path_), is_foreign))
      throw InputError(path_.string(),
                       "holds other files, and no campaign; choose a new or empty folder by --out");
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) throw InputError(path_.string(), "cannot create this folder: " + error.message());
  }
  if (opening != Opening::kOnlyToRead) Lock();
  if (!fs::exists(file)) Save();
  const std::string text = hosts::ReadFile(file);
  Within(file.string(), [&] {
    state_ = saved::ParseSealed<State>(text);
    RequirePlainNames(state_);
  });
}

void Folder::Lock() {
  lock_.Reset(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems have no locks, and that must not stop a campaign.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(path_.string(), "is in use by another `qverify fuzz`");
}

void Folder::Save() {
  const std::scoped_lock lock(mutex_);
  hosts::ReplaceFile(StateFile(), saved::Sealed(state_) + "\n");
}

void Folder::Claim(const std::string& subject) {
  const std::scoped_lock lock(mutex_);
  if (state_.subject.empty()) state_.subject = subject;
  if (state_.subject == subject) return;
  throw InputError(
      path_.string(),
      fmt::format(
          "is a campaign of {}, not of {}; give the same options, or another folder by --out",
          state_.subject, subject));
}

void Folder::Adopt(const std::string& target, const fs::path& inputs) {
  const std::scoped_lock lock(mutex_);
  fs::create_directories(CorpusOf(target));
  for (const fs::path& file : hosts::EntriesOf(inputs)) {
    // A worker that was killed may have made a file, and written nothing to it.
    const std::string input = hosts::ReadFile(file);
    if (!input.empty()) fs::rename(file, CorpusOf(target) / hosts::HexDigest(input));
  }
  state_.campaign.Target(target).corpus = hosts::EntriesOf(CorpusOf(target)).size();
}

void Folder::Evict(const std::string& target, const std::string& input) {
  const std::scoped_lock lock(mutex_);
  fs::remove(CorpusOf(target) / hosts::HexDigest(input));
}

bool Folder::Recognizes(const std::string& target, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  for (FuzzFinding& finding : state_.campaign.findings) {
    if (finding.target != target || finding.cause != cause || finding.fixed) continue;
    ++finding.times;
    return true;
  }
  return false;
}

// One that was fixed and has come back may well have the same file.
void Folder::Add(FuzzFinding finding) {
  std::erase_if(state_.campaign.findings,
                [&](const FuzzFinding& old) { return old.file == finding.file; });
  state_.campaign.findings.push_back(std::move(finding));
  Save();
}

void Folder::AddCase(const std::string& cause, Counterexample found,
                     const std::map<std::string, std::string>& profiles) {
  const std::scoped_lock lock(mutex_);
  if (Recognizes(found.failure.op, cause)) return;
  if (const auto drawn = profiles.find(found.failure.profile); drawn != profiles.end())
    hosts::ReplaceFile(findings() / drawn->first, drawn->second);
  Counterexample written = WithProfileIn(findings(), found);
  saved::SaveCounterexample(written, findings(), state_.replay_arguments);
  const std::string name = fs::path(written.file).filename();
  const FuzzFinding finding = {
      .target = found.failure.op, .cause = cause, .file = name, .intermittent = found.intermittent};
  state_.cases[name] = std::move(found);
  Add(finding);
}

void Folder::AddInput(FuzzFinding finding, const std::string& input) {
  const std::scoped_lock lock(mutex_);
  if (Recognizes(finding.target, finding.cause)) return;
  finding.file = fmt::format("{}-{}.input", finding.target, hosts::HexDigest(input));
  hosts::ReplaceFile(findings() / finding.file, input);
  Add(std::move(finding));
}

std::vector<FuzzFinding> Folder::Unexamined() {
  const std::scoped_lock lock(mutex_);
  std::vector<FuzzFinding> findings;
  for (const fs::path& place : hosts::EntriesOf(work())) {
    if (hosts::EntriesOf(place / kFailedInputs).empty()) continue;
    findings.push_back({.target = TargetOfInput(place),
                        .cause = "inputs that failed, and are not yet examined",
                        .file = place / kFailedInputs,
                        .replay_command = "qverify fuzz --cases 100 --out " +
                                          ShellWord(saved::AsArgument(path_)) +
                                          state_.rerun_arguments});
  }
  return findings;
}

Report Folder::Summary() {
  const std::scoped_lock lock(mutex_);
  Report report = {.command = "fuzz", .part = state_.campaign};
  report.Own<Campaign>().folder = path_.string();
  for (FuzzFinding& finding : report.Own<Campaign>().findings) {
    const auto found = state_.cases.find(finding.file);
    finding.file = findings() / finding.file;
    if (found == state_.cases.end()) {
      finding.replay_command = RerunCommand(
          finding.file, IsOperatorTarget(finding.target) ? state_.rerun_arguments : "");
    } else if (!finding.fixed) {
      report.counterexamples.push_back(WithProfileIn(findings(), found->second));
      saved::Locate(report.counterexamples.back(), finding.file, state_.replay_arguments);
    }
  }
  for (const FuzzFinding& finding : Unexamined()) {
    report.Own<Campaign>().Target(finding.target);
    report.Own<Campaign>().findings.push_back(finding);
  }
  CountCases(report.Own<Campaign>(), report);
  return report;
}

Counterexample WithProfileIn(const fs::path& folder, Counterexample found) {
  if (IsDrawnProfile(found.failure.profile)) found.failure.profile = folder / found.failure.profile;
  return found;
}

std::string TargetOfInput(const fs::path& file) {
  const std::string name = file.filename();
  const auto is_named = [&](std::string_view target) {
    return name.starts_with(std::string(target) + "-");
  };
  if (const auto* found = std::ranges::find_if(kLibraryTargets, is_named);
      found != kLibraryTargets.end())
    return std::string(*found);
  const std::string op = name.substr(0, name.find('-'));
  if (IsOperatorTarget(op)) return op;
  throw InputError(
      file.string(),
      "has a name that does not start with its target and a dash, as in onnx-crash.input");
}

std::string RerunCommand(const fs::path& file, const std::string& arguments) {
  return "qverify fuzz --rerun " + ShellWord(saved::AsArgument(file)) + arguments;
}

void CountCases(const Campaign& campaign, Report& report) {
  for (const FuzzTarget& target : campaign.targets)
    report.Row(target.name, "").cases = {.passed = target.passed, .skipped = target.skipped};
  for (const FuzzFinding& finding : campaign.findings) {
    if (!finding.fixed) ++report.Row(finding.target, "").cases.failed;
  }
  for (const FuzzTarget& target : campaign.targets)
    WeighInputs(target.name, {.passed = target.passed, .skipped = target.skipped}, report);
}

// A parser is meant to refuse most of its inputs.
void WeighInputs(const std::string& target, const CaseCounts& inputs, Report& report) {
  if (!IsOperatorTarget(target) || inputs.passed == 0 || JudgedEnoughDraws(inputs)) return;
  const std::string clause =
      fmt::format("only {} of {} inputs of {} were judged", inputs.passed, inputs.total(), target);
  if (std::ranges::count(report.unjudged, clause) == 0) report.unjudged.push_back(clause);
}

}  // namespace qverify::campaign
