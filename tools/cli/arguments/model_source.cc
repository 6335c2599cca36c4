#include "tools/cli/arguments/model_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <map>

#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "reference/reference.h"
#include "tools/cli/arguments/settings.h"
#include "tools/cli/arguments/subjects.h"

namespace qverify::cli {
namespace {

// The type that the file states, if it is of the right kind. NumPy's own defaults, float64 and
// int64, say nothing about a tensor.
std::optional<DType> TellingType(const ArrayFile& array, bool is_real) {
  const std::optional<DType> stored = array.StoredType();
  return stored && stored != DType::kInt64 && IsReal(*stored) == is_real ? stored : std::nullopt;
}

CaseData OperatorData(const DumpOptions& options, const ArrayFile& x, const ArrayFile& y) {
  const Operator& op = OperatorNamed(options.ops.front());
  if (std::ranges::count_if(op.inputs, &InputSpec::lies_along_data) != 1)
    throw InputError(op.name, "has more than one input or output, so it needs a case file");
  CaseData data = SettingsData(op, SettingsOf(options));
  const std::string name(op.data_name());
  const bool is_real = op.InputNamed(name).role == Role::kReals;
  std::optional<DType> dtype = TellingType(x, is_real);
  if (data.inputs.contains(name)) dtype = DataOf(data).dtype();
  if (!dtype && !is_real)
    throw InputError(x.where(), "does not tell the type of x; give it, as in --set x=int8");
  data.inputs[name] = x.Read(dtype.value_or(DType::kFloat32));

  const bool chooses_output_type = std::ranges::count(op.attrs, "dtype", &AttrSpec::name) > 0;
  if (!chooses_output_type || data.attrs.contains("dtype")) return data;
  const bool gives_reals = IsFloat(op.Sample().outputs().front().dtype);
  const std::optional<DType> output = TellingType(y, gives_reals);
  if (output) data.attrs["dtype"] = std::string(Name(*output));
  if (!output && !gives_reals)
    throw InputError(y.where(), "does not tell the type of y; give it, as in --set dtype=int8");
  return data;
}

DumpedModel OneOperator(const DumpOptions& options) {
  if (!options.files.empty() && options.outputs.empty())
    throw InputError("--input", "needs --run, if it is for a model");
  if (options.ops.size() != 1 || options.inputs.size() != 1 || options.outputs.empty())
    throw InputError("a single operator needs one --op, --input and --output");
  if (!options.files.empty() || !options.dumps.empty())
    throw InputError("--output", "cannot be used with a file or --dump");
  if (options.outputs.size() > kMostDumps)
    throw InputError("--output", "may be given at most twice");
  const ArrayFile x = OneArray(options.inputs.front());
  const CaseData data = OperatorData(options, x, OneArray(options.outputs.front()));
  const Case input = Within("--op " + data.op, [&] { return Case(data); });
  const Tensor& given = DataOf(data);

  Layer layer = {.name = data.op, .kind = data.op, .op = data.op, .usual_shapes = {given.shape()}};
  const std::string x_name(input.op().data_name());
  const std::string y_name(input.outputs().front().name);
  layer.inputs = {{x_name, {}, given.dtype(), given.shape()}};
  layer.outputs = {{y_name, {}, input.outputs().front().dtype, input.outputs().front().shape}};
  layer.bind = [data](const TensorList& inputs) {
    CaseData bound = data;
    DataOf(bound) = inputs.front();
    return bound;
  };
  DumpedModel one = {{.inputs = layer.inputs, .outputs = layer.outputs, .layers = {layer}}};
  for (const std::string& y : options.outputs)
    one.runs.push_back({one.model, {y, {{x_name, x}, {y_name, OneArray(y)}}}});
  return one;
}

DumpedModel ModelFile(const DumpOptions& options) {
  if (options.files.size() != 1)
    throw InputError("give one .tflite or .onnx file; or --op, --input and --output");
  if (options.dumps.size() > kMostDumps) throw InputError("--dump", "may be given at most twice");
  DumpedModel opened = {OpenModel(options.files.front())};
  for (const std::string& path : options.dumps)
    opened.runs.push_back(model::OpenRun(opened.model, path, *reference::MakeImplementation()));
  return opened;
}

}  // namespace

Model OpenModel(const std::string& path) {
  return ReadModel(path, *reference::MakeImplementation());
}

model::ModelPlan PlanFor(const Model& model, const RunOptions& options, const ProfilePtr& given,
                         const ProfilesByOp& declared) {
  ProfilesByOp profiles = given ? ForEveryOperator(given) : declared;
  const bool is_chosen = !profiles.empty();
  profiles.merge(model::OwnProfiles(model));
  return {options.ops, profiles, is_chosen, options.seed, options.jobs, LimitsOf(options)};
}

void SayWhatIsNotCovered(const Model& model) {
  std::map<std::string, size_t> kinds;
  for (const Layer& layer : model.layers) {
    if (!layer.is_covered() && layer.computes && layer.part_of.empty()) ++kinds[layer.kind];
  }
  std::vector<std::string> counts;
  counts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) counts.push_back(fmt::format("{} {}", count, kind));
  if (kinds.empty()) return;
  std::cerr << Printable(fmt::format("qverify: not covered in {}: {}", model.path,
                                     fmt::join(counts, ", ")))
            << "\n";
}

bool DescribesOperator(const DumpOptions& options) {
  return !options.inputs.empty() || !options.outputs.empty() || !SettingsOf(options).empty();
}

DumpedModel OpenDumpedModel(const DumpOptions& options) {
  DumpedModel opened = DescribesOperator(options) ? OneOperator(options) : ModelFile(options);
  if (opened.runs.size() == 2) model::RequireTwoRuns(opened.runs[0], opened.runs[1]);
  return opened;
}

}  // namespace qverify::cli
