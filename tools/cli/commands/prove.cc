#include "properties/proof/prove.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/cli/arguments/given_cases.h"
#include "tools/cli/arguments/shards.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/cli/output/resume_file.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

using proof::Claim;

struct ProveOptions : ParameterOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = ParameterOptions::Files();
    if (resume) own.outputs.emplace_back("--resume", *resume);
    return own;
  }

  std::optional<std::string> resume;
};

std::string DigestOfClaims(const std::vector<Claim>& claims) {
  std::string text;
  for (const Claim& claim : claims)
    text +=
        fmt::format("{} {} ", Digest(claim.function.CaseOf(2, 0).data()), DigestOf(*claim.profile));
  return hosts::HexDigest(text);
}

// For each given case, the places of its claims.
using ClaimsByCase = std::vector<std::vector<size_t>>;

// Each distinct function once. A case that has none is counted as skipped.
std::vector<Claim> ClaimsOf(const std::vector<GivenCase>& cases, ClaimsByCase& places,
                            saved::Share& share) {
  Report& report = share.frame;
  std::vector<Claim> claims;
  std::map<std::pair<uint64_t, std::string>, size_t> seen;
  for (const auto& [input, profile, where] : cases) {
    const std::string op(input.op().name);
    places.emplace_back();
    if (!ScalarFunction::CanDescribe(input) || Bits(DataOf(input.data()).dtype()) > 32) {
      ++report.Row(op, profile->name).cases.skipped;
      ++report.skips[fmt::format("this {} has too many inputs to run them all", op)];
      continue;
    }
    const std::vector<ScalarFunction> functions = ScalarFunction::AllOf(input);
    for (const ScalarFunction& function : functions) {
      const auto [known, is_new] = seen.try_emplace(
          {Digest(function.CaseOf(2, 0).data()), profile->Spelling()}, claims.size());
      places.back().push_back(known->second);
      if (!is_new) continue;
      const std::string entry = functions.size() > 1 && function.is_one_of_many()
                                    ? fmt::format(", entry {}", function.entry())
                                    : "";
      claims.push_back({function, profile, where + entry});
    }
  }
  share.run["the functions to prove"] = DigestOfClaims(claims);
  return claims;
}

// A model's layer counts once each of its claims has been taken up.
void AddModelShares(const Given& given, const ClaimsByCase& places, const ProveOptions& options,
                    saved::Share& share) {
  std::map<size_t, bool> is_swept;
  for (const proof::ProofResult& outcome : share.proofs)
    is_swept.try_emplace(outcome.proof.subject, true).first->second &=
        outcome.proof.skipped.empty();
  std::vector<bool> is_done;
  for (const std::vector<size_t>& own : places)
    is_done.push_back(!own.empty() &&
                      std::ranges::all_of(own, [&](size_t claim) { return is_swept[claim]; }));
  given.AddShares("swept", options.ops, is_done, share.frame);
}

// All on which the sweeps of a run depend, as far as one can tell.
std::string DescribeRun(const std::vector<Claim>& claims, const config::Entry& entry,
                        const Subject& subject, Shard shard) {
  std::string run =
      fmt::format("{} {}/{} {}", StampOf("/proc/self/exe"), shard.index, shard.count, entry.run);
  const config::ImplSpec spec = config::ImplSpec::Parse(entry.run, entry.host.folder);
  for (const std::filesystem::path& file : spec.Files(entry.host.folder)) run += StampOf(file);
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
              const proof::Settings& settings, ResumeFile* resume, saved::Share& share) {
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
    proof::ProofResult outcome =
        Prove(claims[index / targets], subject, implementation, settings, bookmark);
    outcome.proof.subject = index / targets;
    share.proofs.push_back(std::move(outcome));
  }
}

void ProveImplementation(const ProveOptions& options, const config::Entry& entry,
                         saved::Share& share) {
  Subject subject = config::MakeSubject(entry);
  if (options.shard) AddFactsOf(entry, subject, share.run);
  if (!subject.waivers.empty()) share.frame.notes.emplace_back("Waivers do not apply to a proof.");
  subject.waivers.clear();
  if (options.files.empty() && options.profiles.empty()) RequireProfile(subject, nullptr);
  const bool is_free = subject.profiles.empty() && !subject.is_outside();
  const Given given = GivenCases(options, is_free ? std::nullopt : std::optional(subject.profiles));
  ClaimsByCase places;
  const std::vector<Claim> claims = ClaimsOf(given.cases, places, share);
  const proof::Settings settings = {share.shard, options.jobs, LimitsOf(options)};

  CatchInterrupts();
  std::optional<ResumeFile> resume;
  if (options.resume)
    resume.emplace(*options.resume, DescribeRun(claims, entry, subject, settings.shard));
  SweepAll(claims, subject, settings, resume ? &*resume : nullptr, share);
  subject.Finish(share.frame);
  AddModelShares(given, places, options, share);
  if (!given.models.empty()) share.frame.scope.back() += ", on " + entry.run;
  if (!resume) return;
  if (!Interrupted()) return resume->Remove();
  resume->Write();
  share.frame.notes.emplace_back("The same command goes on from here.");
}

void CompareProfiles(const ProveOptions& options, const Profile& other, saved::Share& share) {
  share.run["the second profile"] = DigestOf(other);
  const Given given = GivenCases(options, ProfilesByOp());
  ClaimsByCase places;
  const std::vector<Claim> claims = ClaimsOf(given.cases, places, share);
  CatchInterrupts();
  for (size_t index = 0; index < claims.size() && !Interrupted(); ++index) {
    proof::ProofResult outcome = CompareProfiles(claims[index], other, share.shard);
    outcome.proof.subject = index;
    share.proofs.push_back(std::move(outcome));
  }
  AddModelShares(given, places, options, share);
}

// The reference under another profile needs no sweep either.
ProfilePtr ProfileToCompare(const ProveOptions& options) {
  if (ProfilePtr second = SecondProfile(options)) {
    if (options.impl) throw InputError("--impl", "cannot be used with two profiles");
    return second;
  }
  const bool has_first = !options.profiles.empty() || !options.files.empty();
  if (!has_first || !options.impl || !options.impl->starts_with("reference@")) return nullptr;
  return Within("--impl", [&] { return config::ImplSpec::Parse(*options.impl).own_profile; });
}

int RunProve(const ProveOptions& options) {
  saved::Share share = StartShare("prove", options);
  if (const ProfilePtr other = ProfileToCompare(options)) {
    CompareProfiles(options, *other, share);
  } else {
    const config::Selection selection = Select(options, /*by_default=*/true);
    ProveImplementation(options, selection.EntryToRun(), share);
    share.replay_arguments = ReplayArguments(selection, options);
  }
  share.frame.interrupted = Interrupted();
  Report report = share.frame;
  report.part = Proofs();
  for (const proof::ProofResult& outcome : share.proofs) Record(outcome, report);
  options.shard ? Attach(share, report) : proof::WeighProofs(report);
  return Conclude(options, std::move(report), share.replay_arguments);
}

}  // namespace

void DeclareProve(CommandLine& line) {
  auto [options, flags] =
      line.Add("prove", "Try a kernel on every possible input, for given scales", RunProve);
  flags.Parameters(options, "Give two to list the inputs on which they differ")
      .Impl("As for check (default: those of qverify.toml, or else highway:all)")
      .Shard("Only the I-th of N shares of the inputs, for `qverify merge`")
      .Text("--resume", "FILE", options.resume,
            "Keep the progress here, and go on from it if it exists")
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("List up to a thousand ranges of mismatches")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify prove --op requantize --set input_scale=0.002 --set output_scale=0.05
  qverify prove net.tflite --impl lib:./libkernel.so --profile tflite --resume progress.json
  qverify prove --op quantize --set scale=0.1 --profile onnx --profile pytorch
  qverify prove --op quantize_blocks --set dtype=float4_e2m1fn --profile torchao-rceil)");
}

}  // namespace qverify::cli
