#include "tools/cli/arguments/given_cases.h"

#include <algorithm>
#include <cmath>

#include "core/formats/case_file.h"
#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "core/numbers/scalar_function.h"
#include "core/operator.h"
#include "properties/model/forms.h"
#include "properties/model/share.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/settings.h"

namespace qverify::cli {
namespace {

CaseData DefaultsOf(const Operator& op) {
  CaseData data = {std::string(op.name), op.usual_attrs};
  const InputSpec& x = op.InputNamed(op.data_name());
  data.inputs.emplace(x.name, Tensor::OfBits(x.usual_type().value_or(op.usual_codes), {1}, {0}));
  if (op.Has(Role::kGradients))
    data.inputs.emplace(op.NameOf(Role::kGradients), Tensor::Scalar(1.0F));
  return data;
}

Case CaseOfSettings(const Operator& op, const std::vector<std::string>& settings) {
  if (!ScalarFunction::CanDescribe(op.Sample())) {
    throw InputError(op.name, "has no single input to vary, so --set cannot describe it");
  }
  CaseData data = SettingsData(op, settings);
  if (!op.Sample().scales_blocks() &&
      (data.attrs.contains("axis") || data.attrs.contains("block_size")))
    throw InputError("--set", "parameters along an axis need a case file");
  CaseData defaults = DefaultsOf(op);
  data.attrs.merge(defaults.attrs);
  data.inputs.merge(defaults.inputs);
  // A second operand has the type of the first.
  for (const InputSpec& spec : op.inputs) {
    if (spec.role == Role::kCodes) data.inputs.emplace(spec.name, Tensor(DataOf(data)));
  }
  const DType input = DataOf(data).dtype();
  if (const auto given = data.inputs.find(op.NameOf(Role::kGradients));
      given != data.inputs.end()) {
    const double gradient = given->second.FloatAt(0);
    if (!std::isnormal(static_cast<float>(gradient))) {
      throw InputError("--set gradients", "must be a normal number, or it would hide the mask");
    }
    given->second = Tensor::OfFloats(IsFloat(input) ? input : DType::kFloat32, {1}, {gradient});
  }
  return Within("--set", [&] { return Case(std::move(data)); });
}

void AddModel(const std::string& path, const ParameterOptions& options, ProfileSource& profiles,
              Given& given) {
  auto& [model, places] = given.models.emplace_back(OpenModel(path));
  const model::ModelPlan plan = PlanFor(model, options, nullptr);
  for (const Layer& layer : model.layers) {
    places.emplace_back();
    if (!plan.Takes(layer)) continue;
    places.back() = given.cases.size();
    const model::Form form = model::StoredForm(layer, layer.UsualCase().data(),
                                               profiles.For(layer.op, plan.ProfileOf(layer)->name));
    given.cases.push_back({form.input, form.profile, model.PlaceOf(layer)});
  }
  SayWhatIsNotCovered(model);
}

void AddFile(const std::filesystem::path& path, const ParameterOptions& options,
             ProfileSource& profiles, std::vector<GivenCase>& cases) {
  CaseReader reader(path, options.data_root);
  while (std::optional<CaseRecord> record = reader.Next()) {
    if (record->invalid) continue;
    if (!options.ops.empty() && std::ranges::count(options.ops, record->op) == 0) continue;
    const ProfilePtr profile = Within(record->where, [&] {
      return profiles.For(*record->input, record->profile, path.parent_path());
    });
    cases.push_back({*std::move(record->input), profile, record->where});
  }
}

}  // namespace

void Given::AddShares(std::string_view verb, const std::vector<std::string>& ops,
                      const std::vector<bool>& is_done, Report& report) const {
  for (const auto& [model, places] : models) {
    model::LayersDone share = {.verb = verb, .ops = ops, .whose = "of " + model.path};
    for (const std::optional<size_t> place : places)
      share.is_done.push_back(place && is_done[*place]);
    AddShare(model, share, report);
  }
}

Given GivenCases(const ParameterOptions& options, const std::optional<ProfilesByOp>& fallbacks) {
  ProfileSource profiles(
      options.profiles.empty() ? std::nullopt : std::optional(options.profiles[0]), fallbacks);
  if (options.files.empty()) {
    if (options.ops.size() != 1)
      throw InputError("give case files, or one --op with --set NAME=VALUE");
    const Operator& op = OperatorNamed(options.ops.front());
    Case input = CaseOfSettings(op, options.settings);
    const ProfilePtr profile = profiles.For(input, "");
    return {.cases = {{std::move(input), profile, "from --set"}}};
  }
  if (!options.settings.empty()) throw InputError("--set", "cannot be used with case files");
  Given given;
  for (const std::string& file : options.files)
    NamesModel(file) ? AddModel(file, options, profiles, given)
                     : AddFile(file, options, profiles, given.cases);
  return given;
}

ProfilePtr SecondProfile(const ParameterOptions& options) {
  if (options.profiles.size() > 2) throw InputError("--profile", "may be given at most twice");
  return options.profiles.size() == 2 ? LoadProfile(options.profiles[1]) : nullptr;
}

}  // namespace qverify::cli
