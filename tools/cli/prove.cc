#include "properties/proof/prove.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "core/input_error.h"
#include "core/interrupt.h"
#include "core/operator.h"
#include "core/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/impl_spec.h"
#include "tools/cli/output.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/resume_file.h"
#include "tools/cli/settings.h"
#include "tools/cli/subjects.h"
#include "tools/hosts/program.h"

namespace qverify::cli {
namespace {

using proof::Claim;

// Some count shards from 0, so 0/N is N/N.
Shard ParseShard(const std::string& text) {
  Shard shard;
  const char* const end = text.data() + text.size();
  const auto [slash, first_error] = std::from_chars(text.data(), end, shard.index);
  if (first_error == std::errc() && slash != end && *slash == '/') {
    const auto [stop, error] = std::from_chars(slash + 1, end, shard.count);
    if (shard.index == 0) shard.index = shard.count;
    if (error == std::errc() && stop == end && shard.count > 0 && shard.index <= shard.count)
      return shard;
  }
  throw InputError("--shard", Quoted(text) + " is not I/N with I from 1 to N, such as 2/4");
}

// Each distinct function once. A case that has none is counted as skipped.
std::vector<Claim> ClaimsOf(const std::vector<GivenCase>& cases, Report& report) {
  std::vector<Claim> claims;
  std::set<std::pair<uint64_t, std::string>> seen;
  for (const auto& [input, profile, where] : cases) {
    const std::string op(input.op().name);
    if (!IsElementwise(input) || Bits(input.data().inputs.at("x").dtype()) > 32) {
      ++report.Row(op, profile->name).cases.skipped;
      ++report.skips[fmt::format("this {} has too many inputs to run them all", op)];
      continue;
    }
    const std::vector<ScalarFunction> functions = ScalarFunction::AllOf(input);
    for (const ScalarFunction& function : functions) {
      if (!seen.emplace(Digest(function.CaseOf(2, 0).data()), profile->Spelling()).second) continue;
      const std::string entry =
          functions.size() > 1 ? fmt::format(", entry {}", function.entry()) : "";
      claims.push_back({function, profile, where + entry});
    }
  }
  return claims;
}

// All on which the sweeps of a run depend, as far as one can tell.
std::string DescribeRun(const std::vector<Claim>& claims, const config::Entry& entry,
                        const Subject& subject, Shard shard) {
  std::string run =
      fmt::format("{} {}/{} {}", StampOf("/proc/self/exe"), shard.index, shard.count, entry.run);
  const ImplSpec spec = ImplSpec::Parse(entry.run, entry.host.folder);
  const auto words =
      spec.kind == "cmd" ? hosts::SplitCommand(spec.argument) : std::vector{spec.argument};
  for (const std::string& word : words) run += StampOf(entry.host.folder / word);
  for (const auto& implementation : subject.implementations) run += implementation->name();
  for (const auto& [op, condition] : subject.supports.value_or(Supports()))
    run += op + ConditionText(condition);
  const auto add_profile = [&](const Profile* profile) {
    for (; profile != nullptr; profile = profile->parent.get())
      run += profile->Spelling() + StampOf(profile->path);
  };
  add_profile(spec.own_profile.get());
  for (const Claim& claim : claims) {
    run += fmt::format(" {} ", Digest(claim.function.CaseOf(2, 0).data()));
    add_profile(claim.profile.get());
  }
  return run;
}

void SweepAll(const std::vector<Claim>& claims, const Subject& subject,
              const proof::Settings& settings, ResumeFile* resume, Report& report) {
  const ProgressLine line;
  const size_t targets = subject.implementations.size();
  const size_t total = claims.size() * targets;
  for (size_t index = 0; index < total && !Interrupted(); ++index) {
    const Implementation& implementation = *subject.implementations[index % targets];
    const auto advance = [&](const proof::Tally& done, size_t slices) {
      line.Show(fmt::format("proof {} of {}: {}%, {}", index + 1, total, 100 * done.slices / slices,
                            implementation.name()));
      if (resume != nullptr) resume->Note(index, done);
    };
    const proof::Bookmark bookmark = {resume != nullptr ? resume->TallyOf(index) : proof::Tally(),
                                      advance};
    proof::Outcome outcome =
        Prove(claims[index / targets], subject, implementation, settings, bookmark);
    outcome.proof.subject = index / targets;
    Record(std::move(outcome), report);
  }
}

void ProveImplementation(const Options& options, const config::Entry& entry, Report& report) {
  Subject subject = MakeSubject(entry);
  if (!subject.waivers.empty()) report.notes.emplace_back("Waivers do not apply to a proof.");
  subject.waivers.clear();
  if (options.files.empty() && options.profiles.empty()) RequireProfile(subject, nullptr);
  const bool is_free = subject.profiles.empty() && !subject.is_outside();
  const std::vector<Claim> claims =
      ClaimsOf(GivenCases(options, is_free ? UsualProfiles() : subject.profiles), report);
  const proof::Settings settings = {report.shard.value_or(Shard()), options.jobs,
                                    LimitsOf(options)};

  CatchInterrupts();
  if (!options.resume) return SweepAll(claims, subject, settings, nullptr, report);
  ResumeFile resume(*options.resume, DescribeRun(claims, entry, subject, settings.shard));
  SweepAll(claims, subject, settings, &resume, report);
  if (!Interrupted()) return resume.Remove();
  resume.Write();
  report.notes.emplace_back("The same command goes on from here.");
}

void CompareProfiles(const Options& options, const Profile& other, Report& report) {
  const std::vector<Claim> claims = ClaimsOf(GivenCases(options, {}), report);
  CatchInterrupts();
  for (size_t index = 0; index < claims.size() && !Interrupted(); ++index) {
    proof::Outcome outcome = CompareProfiles(claims[index], other, report.shard.value_or(Shard()));
    outcome.proof.subject = index;
    Record(std::move(outcome), report);
  }
}

config::Entry EntryToProve(const Selection& selection) {
  config::Entry entry = selection.OnlyEntry();
  if (entry.run.empty() && !entry.host.name.empty()) {
    throw InputError(Quoted(entry.host.name), "has no `run`, so it cannot be given every input");
  }
  if (entry.run.empty()) entry.run = "highway:all";
  return entry;
}

// The reference under another profile needs no sweep either.
ProfilePtr ProfileToCompare(const Options& options) {
  if (ProfilePtr second = SecondProfile(options)) {
    if (options.impl) throw InputError("--impl", "cannot be used with two profiles");
    return second;
  }
  const bool has_first = !options.profiles.empty() || !options.files.empty();
  if (!has_first || !options.impl || !options.impl->starts_with("reference@")) return nullptr;
  return Within("--impl", [&] { return ImplSpec::Parse(*options.impl).own_profile; });
}

}  // namespace

int RunProve(const Options& options) {
  Report report = {.command = "prove", .required_ops = options.ops};
  if (options.shard) report.shard = ParseShard(*options.shard);
  std::string replay_arguments;
  if (const ProfilePtr other = ProfileToCompare(options)) {
    CompareProfiles(options, *other, report);
  } else {
    const Selection selection = Select(options, /*by_default=*/true);
    ProveImplementation(options, EntryToProve(selection), report);
    replay_arguments = ReplayArguments(selection, options);
  }
  const ProofTotals totals = TotalsOf(report.proofs);
  report.elements = {.exact = static_cast<size_t>(totals.checked - totals.either),
                     .either = static_cast<size_t>(totals.either),
                     .undefined = static_cast<size_t>(totals.undefined)};
  report.interrupted = Interrupted();
  return Conclude(options, std::move(report), options.out.value_or("qverify-failures"),
                  replay_arguments);
}

}  // namespace qverify::cli
