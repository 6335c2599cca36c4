// What passes between `qverify fuzz` and its workers, which are runs of qverify-fuzzer.
//
// A worker runs in a folder of its own. It reads its job from a file there, prints its reports as
// lines of JSON, and sends libFuzzer's and the sanitizers' messages to the log.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "tools/config/subjects.h"

namespace qverify::campaign {

// The targets besides the operators.
inline constexpr std::array<std::string_view, 12> kLibraryTargets = {
    "api", "board-log", "burn-json", "cases",   "configuration", "npy",
    "npz", "onnx",      "profiles",  "reports", "tflite",        "wire"};

bool IsOperatorTarget(std::string_view target);

// A worker's files and folders.
inline constexpr const char* kJobFile = "job.json";
inline constexpr const char* kLogFile = "log";
inline constexpr const char* kFailedInputs = "failed";
inline constexpr const char* kWrongAnswer = "wrong-";  // Starts the name of one that it survived.
inline constexpr const char* kSeedInputs = "seeds";

// Its first argument. libFuzzer's flags may follow the first two.
inline constexpr const char* kFuzzMode = "--fuzz";  // Saves wrong answers, and goes on.
inline constexpr const char* kRunMode = "--run";    // Ends at a wrong answer, as at a crash.
inline constexpr const char* kExamineMode =
    "--examine";  // Prints an Examination of its failed inputs.

// A line of the log, in kRunMode, if an input was skipped and so shows nothing.
inline constexpr std::string_view kSkippedLine = "qverify: the input was skipped\n";

struct Job {
  std::string target;
  std::string folder;  // The user's working folder, to which the paths below are relative.
  config::Wanted wanted;
  std::optional<std::string> profile;
  InvestigationLimits investigation;
  double seconds = 0;
  // Of new inputs. It ends at whichever of these two comes first.
  size_t executions = 0;
  bool ends_at_failure = false;
  std::string build;  // Changes when the code under test does.
};

struct Progress {
  size_t executions = 0;
  size_t passed = 0;
  size_t skipped = 0;
  size_t megabytes = 0;
  bool done = false;
  std::string obstacle;  // Why the target can be given no case.
};

struct Examination {
  std::vector<Counterexample> counterexamples;
  std::map<std::string, std::string> profiles;  // The text of each drawn one, by its file's name.
  std::vector<std::string> unexplained;         // The inputs whose cases did not fail.
};

// Each is one line. The readers throw InputError.
std::string JobJson(const Job& job);
Job ParseJob(std::string_view json);
std::string ProgressJson(const Progress& progress);
Progress ParseProgress(std::string_view json);
std::string ExaminationJson(const Examination& examination);
Examination ParseExamination(std::string_view json);

// The name of the file for an arithmetic that was drawn at random.
std::string DrawnProfileName(const std::string& toml);
bool IsDrawnProfile(const std::string& spelling);

}  // namespace qverify::campaign
