#include "tools/cli/arguments/model_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "core/formats/model/npz_writer.h"
#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/model/inputs.h"
#include "reports/plural.h"
#include "reports/sections/sections.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

bool NamesProfile(const std::string& name) {
  return config::ImplSpec::IsName(name) &&
         (NamesProfileFile(name) ||
          std::ranges::count(BuiltinProfiles(), Lowercase(name), &Profile::name) > 0);
}

// Null unless all operators have the same.
ProfilePtr OneProfileOf(const ProfilesByOp& profiles) {
  const bool is_one = !profiles.empty() && std::ranges::all_of(profiles, [&](const auto& entry) {
    return entry.second == profiles.begin()->second;
  });
  return is_one ? profiles.begin()->second : nullptr;
}

}  // namespace

ModelRunner::ModelRunner(const std::string& name, const Model& model, const RunOptions& options,
                         const ProfilePtr& given)
    : model_(model), name_(name) {
  config::Wanted wanted = options;
  wanted.impl = NamesProfile(name) ? "reference@" + name : name;
  if (config::ImplSpec::IsName(*wanted.impl) && !wanted.config && !config::NearestConfig())
    throw InputError(
        Quoted(name) +
        " is neither an implementation nor a profile; `qverify profiles` lists the profiles");
  const config::Entry entry = config::Select(wanted, /*by_default=*/false).EntryToRun();
  subject_ = config::MakeSubject(entry);
  if (subject_.implementations.size() > 1) throw InputError(name, "must be one target, not all");
  const bool has_own_profile = !subject_.is_outside() && !subject_.profiles.empty();
  plan_ = PlanFor(model, options, has_own_profile ? nullptr : given, subject_.profiles);
  profile_ =
      given && !has_own_profile && !subject_.is_outside() ? given : OneProfileOf(subject_.profiles);
  runs_whole_ = subject_.implementations.front()->introduction().models == model.format;
  if (entry.run == "reference" || entry.run.starts_with("reference@"))
    subject_.implementations.clear();
  if (runs_whole_) return;
  model::RequireRunnable(model);
  const auto is_own = [&](const Layer& layer) { return model::IsRun(layer) && plan_.Takes(layer); };
  if (!is_reference() && std::ranges::none_of(model.layers, is_own))
    throw model::Stopped(fmt::format("{} would run none of the model's layers", name));
}

std::string ModelRunner::version() const {
  return is_reference() ? "" : subject_.implementations.front()->introduction().version;
}

model::Execution ModelRunner::MakeExecution() const {
  return {.profile_of = [this](size_t place) { return plan_.ProfileOf(model_.layers[place]); },
          .subject = is_reference() ? nullptr : &subject_,
          .ops = plan_.ops};
}

DumpRemarks ModelRunner::Dump(const Tensors& inputs, const fs::path& path,
                              const ProgressLine& line) const {
  line.Show("running the model on " + name_);
  if (runs_whole_) return DumpWhole(inputs, path);
  NpzWriter writer(path);
  model::Execution execution = MakeExecution();
  execution.sink = [&](const std::string& name, const Tensor& tensor) { writer.Add(name, tensor); };
  execution.progress = [&](size_t place) {
    line.Show(fmt::format("running layer {} of {} on {}", place + 1, model_.layers.size(), name_));
  };
  const model::Executed executed = model::Execute(model_, inputs, execution);
  writer.Finish();

  DumpRemarks remarks;
  if (!is_reference() && !plan_.ops.empty())
    remarks.notes.push_back(fmt::format(
        "{} ran only the operators that --op names, and the reference the others.", name_));
  if (const auto& [elements, first] = executed.enclosed; elements > 0) {
    remarks.notes.push_back(fmt::format(
        "Under {}, {} could have another value, with another order of float sums or "
        "another library's exp or tanh. The first are in {}, and later layers depend on them.",
        name_, reports::Plural(elements, "element"), first));
  }
  if (const auto& [elements, first] = executed.undefined; elements > 0)
    remarks.undefined = fmt::format("{} promises nothing for {}, first in {}", name_,
                                    reports::Plural(elements, "element"), first);
  return remarks;
}

DumpRemarks ModelRunner::DumpWhole(const Tensors& inputs, const fs::path& path) const {
  const hosts::TemporaryFolder folder;
  const std::string input_file = folder.path() / "inputs.npz";
  WriteNpz(input_file, inputs);
  const Reply reply =
      subject_.implementations.front()->DumpModel({{"model", fs::absolute(model_.path).string()},
                                                   {"input", input_file},
                                                   {"dump", fs::absolute(path).string()}});
  if (reply.kind == Reply::Kind::kUnsupported)
    throw model::Stopped(fmt::format("{} gave no dump: {}", name_, reply.message));
  if (reply.kind != Reply::Kind::kOutputs) {
    const std::vector<std::string> log = reports::LinesOf(reply.log);
    const bool says_why = reply.kind != Reply::Kind::kError && !log.empty();
    throw model::Stopped(fmt::format("{} could not run the model: {}{}", name_, reply.message,
                                     says_why ? "; it said: " + log.back() : ""));
  }
  return reply.message.empty() ? DumpRemarks()
                               : DumpRemarks{{fmt::format("{}: {}.", name_, reply.message)}};
}

std::vector<Tensors> InputsFor(const Model& model, const std::vector<std::string>& files,
                               uint64_t seed, size_t count) {
  if (!files.empty()) return Within("--input", [&] { return model::ReadInputs(model, files); });
  std::vector<Tensors> noise(count);
  for (size_t index = 0; index < count; ++index) noise[index] = model::NoiseFor(model, seed, index);
  return noise;
}

int ReportStop(const model::Stopped& stop) {
  std::cerr << "qverify: " << Printable(stop.what()) << "\n";
  if (Interrupted()) return kExitBySignal + InterruptSignal();
  return stop.is_failure ? kExitFail : kExitNothingChecked;
}

}  // namespace qverify::cli
