// qverify-fuzzer: the worker of `qverify fuzz`. tools/campaign/job.h describes how it is run.

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/input_error.h"
#include "fuzz/operator_target.h"
#include "fuzz/seed_files.h"
#include "fuzz/session.h"
#include "tools/hosts/files.h"
#include "tools/hosts/library.h"

namespace qverify::fuzz {
namespace {

namespace fs = std::filesystem;

// Enough for every choice of a case, since the elements of a tensor take one between them.
constexpr size_t kLongestChoices = 384;

Session* session = nullptr;
bool is_hosting = false;

Target TargetOf(const campaign::Job& job, bool is_fuzzing) {
  if (job.target == "api") return {RunApi};
  if (!campaign::IsOperatorTarget(job.target)) return ParserTarget(job.target);
  const fs::path own_folder = fs::current_path();
  fs::current_path(job.folder);
  const auto target = std::make_shared<OperatorTarget>(job);
  target->LoadLibrary();
  if (is_fuzzing) target->SpreadOverInputs();
  fs::current_path(own_folder);
  return {.run = [target](Bytes input) { return target->Run(input); },
          .obstacle = target->obstacle()};
}

void WriteSeeds(const std::string& target) {
  for (const std::string& seed : SeedsOf(target))
    hosts::WriteFile(fs::path(campaign::kSeedInputs) / hosts::HexDigest(seed), seed);
}

void WriteFilesBesideSeeds() {
  for (const EmbeddedFile& file : SeedFiles()) {
    if (file.name.starts_with("beside/"))
      hosts::WriteFile(fs::path(file.name).filename(), file.text);
  }
}

void Examine(const campaign::Job& job) {
  const std::vector<fs::path> inputs = hosts::EntriesOf(fs::absolute(campaign::kFailedInputs));
  fs::current_path(job.folder);
  Tell(ExaminationJson(OperatorTarget(job).Examine(inputs)));
}

// Returns whether libFuzzer is to run.
bool Start(const std::vector<std::string>& arguments) {
  const std::string mode = arguments.size() > 1 ? arguments[1] : "";
  if (mode == hosts::kLibraryCommand && arguments.size() == 3) {
    is_hosting = true;
    hosts::ServeLibrary(arguments[2]);
    return false;
  }
  if (!fs::exists(campaign::kJobFile)) throw InputError("this program is run by `qverify fuzz`");
  RedirectOutput();
  const campaign::Job job = campaign::ParseJob(hosts::ReadFile(campaign::kJobFile));
  if (mode == campaign::kExamineMode) {
    Examine(job);
    return false;
  }
  WriteFilesBesideSeeds();
  const bool is_fuzzing = mode == campaign::kFuzzMode;
  if (is_fuzzing) WriteSeeds(job.target);
  session = new Session(job, TargetOf(job, is_fuzzing), is_fuzzing);
  return true;
}

}  // namespace
}  // namespace qverify::fuzz

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-non-const-parameter)
namespace fuzz = qverify::fuzz;

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  try {
    if (fuzz::Start({*arguments, *arguments + *count})) return 0;
    std::_Exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    fmt::print(stderr, "qverify: {}\n", error.what());
    std::_Exit(2);
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    return fuzz::session->Run({bytes, size}) ? 0 : -1;
  } catch (const qverify::InputError& error) {
    // It could not save an input, which is no fault of the target.
    std::fprintf(stderr, "qverify: %s\n", error.what());
    std::_Exit(2);
  }
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t max_size,
                                          unsigned seed) {
  fuzz::session->NoteMutation();
  const fuzz::Form form = fuzz::session->form();
  if (form == fuzz::Form::kDice) max_size = std::min(max_size, fuzz::kLongestChoices);
  return fuzz::Mutate(form, {bytes, max_size}, std::min(size, max_size), seed);
}

// Memory that is never freed is no finding here, and a small quarantine keeps a worker's size flat.
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0:quarantine_size_mb=64:malloc_context_size=8:allow_addr2line=1:print_"
         "legend=0";
}

extern "C" const char* __ubsan_default_options() {
  return "print_stacktrace=1:report_error_type=1";
}

// Both sanitizers call this with the line that sums up a report. A host's log keeps only its end,
// which must not be the dump of memory that would follow.
extern "C" void __sanitizer_report_error_summary(const char* summary) {
  std::fprintf(stderr, "%s\n", summary);
  if (fuzz::is_hosting) std::_Exit(EXIT_FAILURE);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-non-const-parameter)
