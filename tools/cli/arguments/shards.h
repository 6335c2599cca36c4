// --shard, for the commands that take it.
#pragma once

#include <string>

#include "properties/gate/subject.h"
#include "tools/cli/arguments/options.h"
#include "tools/config/config.h"
#include "tools/saved/share.h"

namespace qverify::cli {

// With its shard and the facts of the command line. Without --shard it is the only one of one.
// Throws InputError.
saved::Share StartShare(const std::string& command, const RunOptions& options);

// Files count by their contents, which are the same on every machine.
void AddFactsOf(const config::Entry& entry, const Subject& subject, saved::RunFacts& facts);

// Of the rules of a profile, and not of where its file is.
std::string DigestOf(const Profile& profile);

}  // namespace qverify::cli
