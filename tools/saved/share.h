// What one shard of a run hands to `qverify merge`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "properties/gate/check_parts.h"
#include "properties/proof/prove.h"

namespace qverify::saved {

// By name, everything in which the shards of one run must agree.
using RunFacts = std::map<std::string, std::string>;

struct Share {
  Shard shard;
  RunFacts run;
  Report frame;                                // All that is not in the next two.
  std::vector<std::vector<CheckPart>> checks;  // For each entry of the configuration.
  std::vector<proof::ProofResult> proofs;
  std::string replay_arguments;
  std::string whole_command;  // That of the undivided run.
};

// Marks a report as that of one shard, and stores the share in it.
void Attach(const Share& share, Report& report);

// From the text of a shard's JSON report. Throws InputError.
Share ShareIn(const std::string& report_text);

// `files` names each share. Throws InputError for repeated or mismatched shards.
void RequireOneRun(const std::vector<Share>& shares, const std::vector<std::string>& files);

// Such as "of 4 shards, these are missing: 2, 3". Empty if the shares of one run are all there.
std::string MissingShards(const std::vector<Share>& shares);

// The report that these shares of one run add up to.
Report Join(std::vector<Share> shares);

}  // namespace qverify::saved
