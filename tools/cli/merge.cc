#include "core/input_error.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/hosts/files.h"
#include "tools/saved/share.h"

namespace qverify::cli {
namespace {

int RunMerge(const Options& options) {
  std::vector<saved::Share> shares;
  shares.reserve(options.files.size());
  for (const std::string& file : options.files) {
    const std::string text = hosts::ReadFile(file);
    shares.push_back(Within(file, [&] { return saved::ShareIn(text); }));
  }
  saved::RequireOneRun(shares, options.files);
  const std::string replay_arguments = shares.front().replay_arguments;
  Report report = saved::Join(std::move(shares));
  // A campaign's findings are in its folder already.
  const std::optional<std::string> folder =
      report.campaign ? options.out : options.out.value_or(kFailuresFolder);
  return Conclude(options, std::move(report), folder, replay_arguments);
}

}  // namespace

void DeclareMerge(CommandLine& line, Options& options) {
  line.Add("merge", "Join the JSON reports of a run's shards", RunMerge)
      .Words("FILE", options.files, "The report of each shard", Arity::kSome)
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Verbose("As for the shards' own command")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify check --shard 1/2 --json 1.json; qverify check --shard 2/2 --json 2.json
  qverify merge 1.json 2.json --junit all.xml)");
}

}  // namespace qverify::cli
