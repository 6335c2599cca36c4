// Each command's file declares its name, its options and what it runs.
#pragma once

#include "tools/cli/arguments/command_line.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

void DeclareCheck(CommandLine& line, Options& options);
void DeclareReplay(CommandLine& line, Options& options);
void DeclareProve(CommandLine& line, Options& options);
void DeclareBounds(CommandLine& line, Options& options);
void DeclareIdentify(CommandLine& line, Options& options);
void DeclareCompare(CommandLine& line, Options& options);
void DeclareModel(CommandLine& line, Options& options);
void DeclareExplain(CommandLine& line, Options& options);
void DeclareFuzz(CommandLine& line, Options& options);
void DeclareBench(CommandLine& line, Options& options);
void DeclareRecord(CommandLine& line, Options& options);
void DeclareMerge(CommandLine& line, Options& options);
void DeclareReport(CommandLine& line, Options& options);
void DeclareProfiles(CommandLine& line, Options& options);
void DeclareInit(CommandLine& line, Options& options);
void DeclareInstall(CommandLine& line, Options& options);
void DeclareServe(CommandLine& line, Options& options);

}  // namespace qverify::cli
