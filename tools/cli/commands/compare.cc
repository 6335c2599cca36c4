#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "bench/bench.h"
#include "core/formats/case_file.h"
#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/compare/generated.h"
#include "properties/gate/judged_share.h"
#include "properties/model/share.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/config/impl_spec.h"

namespace qverify::cli {
namespace {

using compare::Comparer;

struct CompareOptions : RunOptions {
  std::optional<std::string> FailuresFolder() const override {
    return out.value_or("qverify-differences");
  }
};

bool NamesFile(const std::string& word) {
  if (word.starts_with("cmd:") || word.starts_with("lib:")) return false;
  const std::string suffix = Lowercase(std::filesystem::path(word).extension().string());
  return word == "-" || suffix == ".json" || suffix == ".jsonl" || NamesModel(word);
}

// The name of a profile stands for the reference under it.
std::string Spelled(const std::string& word, const CompareOptions& options) {
  const bool is_profile =
      std::ranges::count(BuiltinProfiles(), Lowercase(word), &Profile::name) > 0 ||
      (config::ImplSpec::IsName(word) && Lowercase(word).ends_with(".toml"));
  if (!is_profile) return word;
  const std::optional<std::string> path = options.config ? options.config : config::NearestConfig();
  const auto has_name = [&](const config::Entry& entry) { return entry.host.name == word; };
  if (path && std::ranges::any_of(config::LoadConfig(*path).implementations, has_name)) {
    throw InputError(
        fmt::format("{0} is both a profile and an implementation of {1}. Write reference@{2} for "
                    "the profile; to compare the implementation, give it another name",
                    Quoted(word), *path, word));
  }
  return "reference@" + word;
}

// One side for each target of "highway:all".
void AddSides(const std::string& word, CompareOptions options, std::vector<Subject>& sides) {
  options.impl = Spelled(word, options);
  const config::Entry entry = Select(options, /*by_default=*/false).entries.front();
  if (entry.run.empty()) throw InputError(Quoted(word), "has no `run`, so it cannot be compared");
  Subject subject = config::MakeSubject(entry);
  for (std::unique_ptr<Implementation>& implementation : subject.implementations) {
    sides.push_back({.supports = subject.supports,
                     .profiles = subject.profiles,
                     .asked_for = subject.asked_for});
    sides.back().implementations.push_back(std::move(implementation));
  }
}

class Run {
 public:
  Run(const CompareOptions& options, std::vector<Subject> sides)
      : options_(options), sides_(std::move(sides)), given_(GivenProfile(options.profile)) {
    for (const Subject& side : sides_) {
      if (!side.profiles.empty() && fallbacks_.empty()) fallbacks_ = side.profiles;
    }
    fallbacks_.merge(UsualProfiles());
  }

  void AddGenerated() {
    report_.seed = options_.seed;
    for (const Operator& op : AllOperators()) {
      const ProfilePtr common = given_ ? given_ : fallbacks_.find(op.name)->second;
      if (!IsAskedFor(op.name) || (options_.ops.empty() && !AllOffer(op, common))) continue;
      line_.Show(fmt::format("comparing {}", op.name));
      Comparer comparer = ComparerFor(std::string(op.name), "", /*is_generated=*/true);
      RunGenerated(op, sides_, common, options_.seed,
                   options_.cases.value_or(compare::kDefaultCases), comparer);
      const std::optional<Case> typical = bench::TypicalCase(op.name);
      std::move(comparer).Finish(typical ? std::optional(Trial{*typical, common}) : std::nullopt,
                                 report_);
    }
    report_.notes.emplace_back(
        "Generated cases aim at ties and limits, so far more of their elements differ than a "
        "model's would.");
  }

  void AddModel(const std::string& path) {
    const Model model = OpenModel(path);
    const model::ModelPlan plan = PlanFor(model, options_, given_);
    model::LayersDone share = {.verb = "compared", .ops = options_.ops, .whose = "of " + path};
    for (const Layer& layer : model.layers) {
      share.is_done.push_back(false);
      if (!layer.is_covered()) {
        ++report_.Row("not covered", "").cases.skipped;
        ++report_.skips["not covered: " + layer.kind];
      }
      if (!plan.Takes(layer) || Interrupted()) continue;
      line_.Show("comparing " + layer.name);
      const std::vector<Trial> trials = model::TrialsOf(model, layer, plan);
      // One small case for each operator is enough.
      const bool has_example = std::ranges::any_of(
          report_.counterexamples,
          [&](const Counterexample& known) { return known.failure.op == layer.op; });
      Comparer comparer = ComparerFor(layer.op, model.PlaceOf(layer), /*is_generated=*/false);
      const CaseCounts before = report_.Cases();
      comparer.Run(trials.size(), [&](size_t i) { return trials[i]; });
      if (has_example) comparer.ForgetCases();
      std::move(comparer).Finish(std::nullopt, report_);
      share.is_done.back() = report_.Cases().checked() == before.checked() + trials.size();
    }
    std::vector<std::string> names;
    names.reserve(sides_.size());
    for (const Subject& side : sides_) names.push_back(side.implementations.front()->name());
    share.whose += fmt::format(", on {}", fmt::join(names, " and "));
    AddShare(model, share, report_);
  }

  void AddCases(const std::filesystem::path& path) {
    ProfileSource profiles(options_.profile, fallbacks_);
    CaseReader reader(path, options_.data_root);
    for (auto record = reader.Next(); record && !Interrupted(); record = reader.Next()) {
      if (record->invalid || !IsAskedFor(record->op)) continue;
      const ProfilePtr profile = Within(record->where, [&] {
        return profiles.For(record->op, record->profile, path.parent_path());
      });
      Comparer& comparer =
          of_files_.try_emplace(record->op, ComparerFor(record->op, "", /*is_generated=*/false))
              .first->second;
      comparer.Run(1, [&](size_t) {
        return Trial{*record->input, profile, record->where, {}, {}, record->name};
      });
    }
  }

  Report Finish() && {
    for (auto& entry : of_files_) std::move(entry.second).Finish(std::nullopt, report_);
    if (!of_files_.empty()) WeighGivenCases(report_, /*of_each_operator=*/false);
    for (const Subject& side : sides_) {
      report_.implementations.push_back({side.implementations.front()->name(), report_.Cases()});
      side.Finish(report_);
    }
    report_.command = "compare";
    report_.required_ops = options_.ops;
    report_.interrupted = Interrupted();
    return std::move(report_);
  }

 private:
  bool IsAskedFor(std::string_view op) const {
    return !Interrupted() && (options_.ops.empty() || std::ranges::count(options_.ops, op) > 0);
  }

  bool AllOffer(const Operator& op, const ProfilePtr& common) const {
    return std::ranges::all_of(sides_, [&](const Subject& side) {
      const auto own = side.profiles.find(op.name);
      return side.Offers(op.name) &&
             !(own == side.profiles.end() ? common : own->second)->RulesFor(op.name).empty();
    });
  }

  Comparer ComparerFor(const std::string& op, const std::string& layer, bool is_generated) const {
    return {sides_, {options_.jobs, LimitsOf(options_), is_generated}, op, layer};
  }

  const CompareOptions& options_;
  std::vector<Subject> sides_;
  ProfilePtr given_;
  ProfilesByOp fallbacks_;  // For the sides that have no profile of their own.
  std::map<std::string, Comparer> of_files_;
  ProgressLine line_;
  Report report_ = {.part = Comparisons()};
};

Report Compare(const CompareOptions& options) {
  std::vector<Subject> sides;
  std::vector<std::string> files;
  for (const std::string& word : options.files) {
    if (NamesFile(word)) {
      files.push_back(word);
    } else {
      AddSides(word, options, sides);
    }
  }
  if (sides.size() < 2) throw InputError("compare needs two implementations or more");
  Run run(options, std::move(sides));
  // Reading a terminal could not be interrupted otherwise.
  if (std::ranges::count(files, "-") == 0) CatchInterrupts();
  if (files.empty()) run.AddGenerated();
  for (const std::string& file : files) NamesModel(file) ? run.AddModel(file) : run.AddCases(file);
  return std::move(run).Finish();
}

int RunCompare(const CompareOptions& options) {
  return Conclude(options, Compare(options),
                  ReplayArguments({.config_path = options.config.value_or("")}, options));
}

}  // namespace

void DeclareCompare(CommandLine& line) {
  auto [options, flags] =
      line.Add("compare", "Show where, and by how much, kernels or profiles differ", RunCompare);
  flags
      .Words("RUN", options.files,
             "Two or more implementations or profiles; then any case files or models", Arity::kSome)
      .Profile("For the implementations that have none of their own")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Generated cases for each operator (default: {})", compare::kDefaultCases))
      .Out("Where separating cases are saved (default: qverify-differences)")
      .DataRoot(options.data_root)
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("Every reason for a skip")
      .Renderings()
      .Examples(R"(
  qverify compare tflite xnnpack --op conv2d_transpose
  qverify compare highway@tflite 'cmd:python3 kernel.py' unet.tflite)");
}

}  // namespace qverify::cli
