#include "core/input_error.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/failure_files.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/saved_reports.h"
#include "tools/saved/share.h"

namespace qverify::cli {
namespace {

int RunMerge(const RunOptions& options) {
  std::vector<saved::Share> shares;
  shares.reserve(options.files.size());
  for (const std::string& file : options.files) {
    const std::string text = ReadReportText(file);
    shares.push_back(Within(file, [&] { return saved::ShareIn(text); }));
  }
  saved::RequireOneRun(shares, options.files);
  const std::string missing = saved::MissingShards(shares);
  Report report = saved::Join(shares);
  if (!missing.empty()) {
    // Some shards cannot show a pass or a stale waiver, but a failure in them is one all the same.
    report.requirements.clear();
    for (WaiverRow& row : report.waivers) row.stale = false;
    if (report.verdict() != Verdict::kFail) throw InputError(missing);
    report.unjudged.push_back(missing);
  }
  // A campaign's findings are in its folder already.
  if (options.out || !report.Has<Campaign>()) {
    SaveFailures(options, options.out.value_or(kFailuresFolder), shares.front().replay_arguments,
                 report.Has<Campaign>() ? "" : shares.front().whole_command, report);
  }
  return Publish(options, std::move(report));
}

}  // namespace

void DeclareMerge(CommandLine& line) {
  auto [options, flags] = line.Add("merge", "Join the JSON reports of a run's shards", RunMerge);
  flags.Words("FILE", options.files, "The report of each shard", Arity::kSome)
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Verbose("As for the shards' own command")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify merge 1.json 2.json --junit all.xml    # after check --shard 1/2 --json 1.json, and 2/2)");
}

}  // namespace qverify::cli
