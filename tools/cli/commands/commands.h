// Each command's file declares its name, its options and what it runs.
#pragma once

#include "tools/cli/arguments/command_line.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

void DeclareCheck(CommandLine& line);
void DeclareReplay(CommandLine& line);
void DeclareProve(CommandLine& line);
void DeclareBounds(CommandLine& line);
void DeclareIdentify(CommandLine& line);
void DeclareCompare(CommandLine& line);
void DeclareModel(CommandLine& line);
void DeclareRun(CommandLine& line);
void DeclareExplain(CommandLine& line);
void DeclareFuzz(CommandLine& line);
void DeclareBench(CommandLine& line);
void DeclareRecord(CommandLine& line);
void DeclareMerge(CommandLine& line);
void DeclareReport(CommandLine& line);
void DeclareProfiles(CommandLine& line);
void DeclareInit(CommandLine& line);
void DeclareInstall(CommandLine& line);
void DeclareServe(CommandLine& line);
void DeclareCampaign(CommandLine& line);
void DeclareCompletion(CommandLine& line);

}  // namespace qverify::cli
