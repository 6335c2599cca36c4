#include "properties/model/forms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/formats/model/moves.h"
#include "core/operator.h"
#include "properties/judge/knob_change.h"
#include "properties/model/reinterpretation.h"

namespace qverify::model {
namespace {

constexpr int64_t kOffsetOfUnsigned = 128;
constexpr Reinterpretation kOtherByteType = {.codes = Reinterpretation::Codes::kOtherType};

void RaiseZeroPoint(std::string_view of, CaseData& data) {
  const std::string name(OperatorNamed(data.op).NameOf(Role::kZeroPoint, of));
  const int64_t own = data.inputs.contains(name) ? data.inputs.at(name).IntAt(0) : 0;
  data.inputs[name] = Tensor::OfInts(DType::kUInt8, {}, {own + kOffsetOfUnsigned});
}

void MakeUnsigned(CaseData& data) {
  const Case stored(data);
  for (const InputSpec& spec : stored.op().inputs) {
    if (!spec.is_data() || stored.Find(spec.name)->dtype() != DType::kInt8) continue;
    data.inputs[std::string(spec.name)] = kOtherByteType.Apply(*stored.Find(spec.name));
    RaiseZeroPoint(spec.name, data);
  }
  RaiseZeroPoint(stored.outputs().front().name, data);
  data.attrs["dtype"] = "uint8";
  data.attrs["qmin"] = stored.levels().min + kOffsetOfUnsigned;
  data.attrs["qmax"] = stored.levels().max + kOffsetOfUnsigned;
}

CaseData Rewritten(CaseData data, const Rewrite& rewrite) {
  for (const auto& [name, tensor] : rewrite.inputs) data.inputs[name] = tensor;
  for (const auto& [name, attr] : rewrite.attrs) data.attrs[name] = attr;
  if (rewrite.is_unsigned) MakeUnsigned(data);
  return data;
}

ProfilePtr FallbackOf(const ProfilePtr& profile) {
  return profile->fallback.empty() ? profile : BuiltinProfile(profile->fallback);
}

bool IsTaken(const Form& form) { return TakesCase(*form.profile, form.input); }

}  // namespace

Form::Form(CaseData stored, Rewrite own_rewrite, ProfilePtr own_profile)
    : rewrite(std::move(own_rewrite)),
      input(Rewritten(std::move(stored), rewrite)),
      profile(std::move(own_profile)) {}

Tensors Form::CaseOutputs(const TensorList& tensors) const {
  Tensors outputs;
  for (size_t place = 0; place < tensors.size(); ++place) {
    const OutputSpec& spec = input.outputs()[place];
    const Tensor& own = tensors[place];
    outputs.emplace(spec.name,
                    (rewrite.is_unsigned ? kOtherByteType.Apply(own) : Converted(own, spec.dtype))
                        .Reshaped(spec.shape));
  }
  return outputs;
}

TensorList Form::LayerOutputs(const Layer& layer, const Tensors& outputs) const {
  TensorList tensors;
  for (const OutputSpec& spec : input.outputs()) {
    const Tensor& own = outputs.find(spec.name)->second;
    const DType dtype = layer.outputs[tensors.size()].dtype.value_or(spec.dtype);
    tensors.push_back((rewrite.is_unsigned ? kOtherByteType.Apply(own) : Converted(own, dtype))
                          .Reshaped(layer.ShapeOf(spec)));
  }
  return tensors;
}

std::string Form::Changes() const {
  std::vector<std::string_view> changes;
  if (rewrite.is_unsigned) changes.emplace_back("int8 rewritten to uint8");
  if (!rewrite.inputs.empty()) changes.emplace_back("the float bias rounded to int32");
  if (!rewrite.attrs.empty()) changes.emplace_back("the activation's bound rounded to even");
  return changes.empty() ? "" : fmt::format("with {}", fmt::join(changes, " and "));
}

Form StoredForm(const Layer& layer, const CaseData& stored, const ProfilePtr& profile) {
  Form plain(stored, {}, profile);
  if (IsTaken(plain)) return plain;
  for (const Rewrite& rewrite : layer.rewrites) {
    if (rewrite.inputs.empty()) continue;
    if (Form form(stored, {.inputs = rewrite.inputs}, profile); IsTaken(form)) return form;
  }
  Form left(stored, {.is_left = true}, FallbackOf(profile));
  return IsTaken(left) ? left : plain;
}

std::vector<Form> FormsUnder(const Layer& layer, const CaseData& stored,
                             const ProfilePtr& profile) {
  std::vector<Form> forms;
  for (const Rewrite& rewrite : layer.rewrites) {
    if (rewrite.by != profile->graph) continue;
    Form form(stored, rewrite, rewrite.is_left ? FallbackOf(profile) : profile);
    if (IsTaken(form)) forms.push_back(std::move(form));
  }
  if (forms.empty()) forms.push_back(StoredForm(layer, stored, profile));
  return forms;
}

std::vector<Form> AllForms(const Layer& layer, const CaseData& stored, const ProfilePtr& profile) {
  std::vector<Form> forms = {{stored, {}, profile}};
  for (Rewrite rewrite : layer.rewrites) {
    const auto is_alike = [&](const Form& known) {
      return known.rewrite.is_unsigned == rewrite.is_unsigned &&
             known.rewrite.inputs == rewrite.inputs && known.rewrite.attrs == rewrite.attrs;
    };
    rewrite.is_left = false;
    if (std::ranges::none_of(forms, is_alike)) forms.emplace_back(stored, rewrite, profile);
  }
  return forms;
}

}  // namespace qverify::model
