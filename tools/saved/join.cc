#include <algorithm>
#include <tuple>

#include "core/input_error.h"
#include "tools/saved/share.h"

namespace qverify::saved {
namespace {

// Item `index` of one list of each share.
template <class T>
std::vector<T> Column(const std::vector<Share>& shares, std::vector<T> Share::* list,
                      size_t index) {
  std::vector<T> column;
  column.reserve(shares.size());
  for (const Share& share : shares) {
    if ((share.*list).size() != (shares[0].*list).size())
      throw InputError("the shards did different work");
    column.push_back((share.*list)[index]);
  }
  return column;
}

// A cause that several shards found is listed once.
void AddCampaign(Report other, Report& report) {
  Campaign& campaign = report.Own<Campaign>();
  for (const FuzzTarget& target : other.Own<Campaign>().targets)
    campaign.Target(target.name) += target;
  for (const FuzzFinding& finding : other.Own<Campaign>().findings) {
    const auto same = std::ranges::find_if(campaign.findings, [&](const FuzzFinding& known) {
      return std::tie(known.target, known.cause, known.fixed) ==
             std::tie(finding.target, finding.cause, finding.fixed);
    });
    if (same == campaign.findings.end()) {
      campaign.findings.push_back(finding);
      continue;
    }
    same->times += finding.times;
    if (!finding.fixed) --other.Row(finding.target, "").cases.failed;
    std::erase_if(other.counterexamples,
                  [&](const Counterexample& found) { return found.file == finding.file; });
  }
  other.implementations.clear();
  other.notes.clear();
  other.exits.clear();
  other.scope.clear();
  report.Add(other);
  campaign.folder.clear();
}

void NameTheSubject(Report& report) {
  for (std::vector<std::string>* clauses : {&report.unjudged, &report.scope}) {
    for (std::string& clause : *clauses) clause += " (" + report.implementations.front().name + ")";
  }
}

void AddExits(const Report& other, Report& report) {
  for (const BadExit& exit : other.exits) {
    if (std::ranges::count(report.exits, exit.implementation, &BadExit::implementation) == 0)
      report.exits.push_back(exit);
  }
}

}  // namespace

Report Join(std::vector<Share> shares) {
  std::ranges::sort(shares, {}, [](const Share& share) { return share.shard.index; });
  Report report = shares.front().frame;
  const size_t entries = shares.front().checks.size();
  for (size_t entry = 0; entry < entries; ++entry) {
    Report own = JoinParts(Column(shares, &Share::checks, entry));
    own.SettleRequirements();
    if (entries > 1) NameTheSubject(own);
    report.Add(own);
  }
  for (size_t index = 0; index < shares.front().proofs.size(); ++index) {
    proof::Record(proof::Join(Column(shares, &Share::proofs, index)), report);
  }
  if (report.command == "prove") proof::WeighProofs(report);
  for (size_t i = 1; i < shares.size(); ++i) {
    AddExits(shares[i].frame, report);
    if (report.Has<Campaign>() && shares[i].frame.Has<Campaign>())
      AddCampaign(shares[i].frame, report);
  }
  return report;
}

}  // namespace qverify::saved
