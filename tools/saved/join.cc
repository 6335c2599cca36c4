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
  Campaign& campaign = *report.campaign;
  for (const FuzzTarget& target : other.campaign->targets) campaign.Target(target.name) += target;
  for (const FuzzFinding& finding : other.campaign->findings) {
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
  report.Add(other);
  campaign.folder.clear();
}

}  // namespace

Report Join(std::vector<Share> shares) {
  std::ranges::sort(shares, {}, [](const Share& share) { return share.shard.index; });
  Report report = shares.front().frame;
  for (size_t entry = 0; entry < shares.front().checks.size(); ++entry) {
    Report own = JoinParts(Column(shares, &Share::checks, entry));
    own.SettleRequirements();
    report.Add(own);
  }
  for (size_t index = 0; index < shares.front().proofs.size(); ++index) {
    proof::Record(proof::Join(Column(shares, &Share::proofs, index)), report);
  }
  for (size_t i = 1; i < shares.size(); ++i) {
    if (report.campaign && shares[i].frame.campaign) AddCampaign(shares[i].frame, report);
  }
  return report;
}

}  // namespace qverify::saved
