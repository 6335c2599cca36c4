#include "tools/saved/share.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "core/input_error.h"
#include "core/support/text.h"
#include "reports/read.h"
#include "tools/saved/sealed.h"

namespace qverify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CheckPart, op, is_whole, report)

namespace proof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WrongInputs, mismatches, ranges, defect)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProofResult, proof, counterexamples, rival,
                                                was_refused)

}  // namespace proof

namespace saved {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Share, shard, run, frame, checks, proofs,
                                                replay_arguments, whole_command)

namespace {

void RequireSameFacts(const RunFacts& first, const RunFacts& other, const std::string& first_file) {
  RunFacts all = first;
  all.insert(other.begin(), other.end());
  for (const auto& entry : all) {
    const auto value_in = [&](const RunFacts& facts) {
      return facts.contains(entry.first) ? facts.at(entry.first) : "";
    };
    if (value_in(first) == value_in(other)) continue;
    throw InputError(fmt::format("is of another run than {}: they differ in {} ({} against {})",
                                 first_file, entry.first, Quoted(value_in(other)),
                                 Quoted(value_in(first))));
  }
}

}  // namespace

void Attach(const Share& share, Report& report) {
  report.shard = share.shard;
  report.shard_state = Sealed(share);
}

Share ShareIn(const std::string& report_text) {
  const reports::Node report = reports::ReadReport(report_text);
  const reports::Node::json_pointer place("/shard/state");
  if (!report.contains(place))
    throw InputError("is not the report of a shard; give --shard I/N to check, prove or fuzz");
  Share share = ParseSealed<Share>(report.at(place).dump());
  if (report.at("shard").value("index", reports::Node()) != share.shard.index)
    throw InputError("is damaged");
  return share;
}

void RequireOneRun(const std::vector<Share>& shares, const std::vector<std::string>& files) {
  std::map<size_t, std::string> file_of;
  for (size_t i = 0; i < shares.size(); ++i) {
    const Shard& shard = shares[i].shard;
    Within(files[i], [&] {
      RequireSameFacts(shares[0].run, shares[i].run, files[0]);
      if (shares[i].frame.interrupted)
        throw InputError("is of a shard that was interrupted; run it again");
      const auto [earlier, is_new] = file_of.emplace(shard.index, files[i]);
      if (!is_new)
        throw InputError(fmt::format("repeats shard {}/{}, which {} holds", shard.index,
                                     shard.count, earlier->second));
    });
  }
}

std::string MissingShards(const std::vector<Share>& shares) {
  constexpr size_t kMostNamed = 12;
  const size_t count = shares.front().shard.count;
  std::set<size_t> present;
  for (const Share& share : shares) present.insert(share.shard.index);
  std::vector<size_t> missing;
  for (size_t index = 1; index <= count && missing.size() < kMostNamed; ++index) {
    if (!present.contains(index)) missing.push_back(index);
  }
  if (missing.empty()) return "";
  const bool has_more = count - present.size() > missing.size();
  return fmt::format("of {} shards, these are missing: {}{}", count, fmt::join(missing, ", "),
                     has_more ? ", ..." : "");
}

}  // namespace saved
}  // namespace qverify
