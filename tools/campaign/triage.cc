#include "tools/campaign/triage.h"

#include "core/support/interrupt.h"
#include "tools/hosts/files.h"
#include "tools/hosts/sanitizer_report.h"

namespace qverify::campaign {
namespace {

// `first_seen` is what ended the worker, if this input did.
void TriageInput(const Worker& worker, const std::string& input,
                 const std::optional<Mishap>& first_seen, bool is_same_code, Folder& folder) {
  const std::string& target = worker.job().target;
  std::optional<Mishap> mishap = worker.Rerun(input);
  if (Interrupted()) return;
  if (!mishap) {
    if (first_seen && first_seen->is_resource_limit) return;
    const Mishap once = first_seen.value_or(Mishap{"a wrong answer that did not come again"});
    return folder.AddInput({.target = target,
                            .cause = once.cause,
                            .fixed = !is_same_code && !worker.Skipped(),
                            .intermittent = is_same_code,
                            .log = once.log},
                           input);
  }
  if (folder.Recognizes(target, mishap->cause)) return;
  const std::string shorter = mishap->is_resource_limit ? input : worker.Shorten(input);
  const std::optional<Mishap> of_shorter = shorter == input ? std::nullopt : worker.Rerun(shorter);
  // Shortening may have led to another fault.
  const bool is_same = of_shorter && of_shorter->cause == mishap->cause;
  folder.AddInput(
      {.target = target, .cause = mishap->cause, .log = is_same ? of_shorter->log : mishap->log},
      is_same ? shorter : input);
}

// Returns the failed inputs that no case accounts for.
std::vector<fs::path> TriageCases(const Worker& worker, Folder& folder) {
  std::vector<fs::path> inputs = hosts::EntriesOf(worker.failed());
  if (inputs.empty() || !IsOperatorTarget(worker.job().target)) return inputs;
  const std::optional<Examination> examination = worker.Examine();
  if (!examination) return inputs;
  for (const Counterexample& found : examination->counterexamples)
    folder.AddCase(CauseOf(found), found, examination->profiles);
  std::erase_if(inputs, [&](const fs::path& input) {
    return std::ranges::count(examination->unexplained, input.filename().string()) == 0;
  });
  return inputs;
}

}  // namespace

std::string CauseOf(const Counterexample& found) {
  const std::string of_sanitizer = hosts::CauseIn(found.log);
  return of_sanitizer.empty() ? found.cause : of_sanitizer;
}

bool Collect(const Worker& worker, Folder& folder, bool is_same_code) {
  const std::string& target = worker.job().target;
  folder.Adopt(target, worker.fresh());
  const std::optional<Mishap> ending = worker.LastMishap();
  for (const fs::path& file : TriageCases(worker, folder)) {
    const bool ended_it = !file.filename().string().starts_with(kWrongAnswer);
    if (!Interrupted())
      TriageInput(worker, hosts::ReadFile(file), ended_it ? ending : std::nullopt, is_same_code,
                  folder);
  }
  const std::vector<fs::path> failed = hosts::EntriesOf(worker.failed());
  if (Interrupted() && !failed.empty()) return false;
  // An input of the corpus that now crashes would end every worker as it starts.
  for (const fs::path& file : failed) folder.Evict(target, hosts::ReadFile(file));
  folder.Save();
  return true;
}

}  // namespace qverify::campaign
