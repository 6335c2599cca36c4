#include "tools/hosts/question.h"

#include <filesystem>
#include <string>

#include "core/operator.h"
#include "reference/inspect.h"

namespace qverify::hosts {
namespace {

// The program may run in another folder.
std::string SpellingOf(const Profile& profile) {
  return profile.path.empty() ? profile.name
                              : std::filesystem::absolute(profile.path).lexically_normal().string();
}

// Along an axis, a zero point takes the shape of its scale, as frameworks expect.
CaseData WithZeroPoints(CaseData data) {
  const Operator& op = OperatorNamed(data.op);
  for (const InputSpec& spec : op.inputs) {
    if (spec.role != Role::kZeroPoint) continue;
    const auto scale = data.inputs.find(op.NameOf(Role::kScale, spec.of));
    const Shape shape =
        scale != data.inputs.end() && data.attrs.contains("axis") ? scale->second.shape() : Shape{};
    data.inputs.emplace(
        spec.name, Tensor::OfInts(DType::kInt32, shape, std::vector<int64_t>(ElementCount(shape))));
  }
  return data;
}

}  // namespace

Question Pose(const Case& input, const Profile& profile) {
  const std::optional<Case> spelled = Case::IfValid(WithZeroPoints(input.data()));
  const bool is_same = spelled && profile.Choose(*spelled) == profile.Choose(input);
  return {.profile = SpellingOf(profile),
          .input = is_same ? spelled->data() : input.data(),
          .derived = reference::DerivedInputs(input, profile)};
}

Question PoseInvalid(const CaseData& invalid, const Profile& profile) {
  const CaseData spelled = WithZeroPoints(invalid);
  return {.profile = SpellingOf(profile), .input = Case::IfValid(spelled) ? invalid : spelled};
}

Tensors PluginInputs(const Case& input, const Tensors& derived) {
  Tensors inputs = WithZeroPoints(input.data()).inputs;

  for (auto& [name, tensor] : inputs) {
    const Role role = input.op().InputNamed(name).role;
    const bool is_int32 =
        role == Role::kZeroPoint || role == Role::kMultiplier || role == Role::kShift;
    if (is_int32 && !IsFloat(tensor.dtype()))
      tensor = Tensor::OfInts(DType::kInt32, tensor.shape(), tensor.Ints());
  }
  for (const auto& [name, tensor] : derived)
    inputs[name] = Tensor::OfInts(DType::kInt32, tensor.shape(), tensor.Ints());
  return inputs;
}

std::vector<int64_t> PluginInts(const Attr& attr) {
  if (const auto* flag = std::get_if<bool>(&attr)) return {*flag ? 1 : 0};
  if (const auto* number = std::get_if<int64_t>(&attr)) return {*number};
  const auto* list = std::get_if<std::vector<int64_t>>(&attr);
  return list == nullptr ? std::vector<int64_t>() : *list;
}

double PluginReal(const Attr& attr) {
  const auto* real = std::get_if<float>(&attr);
  return real == nullptr ? 0 : *real;
}

}  // namespace qverify::hosts
