#include "bench/operators/channels_last.h"

#include "core/formats/model/moves.h"
#include "core/operator.h"

namespace qverify::bench {
namespace {

template <class... Op>
bool IsOneOf(const Case& input) {
  return (std::holds_alternative<Op>(input.operation()) || ...);
}

// Whether each output comes from the elements in its own place alone.
bool IsElementwise(const Case& input) {
  if (const auto* binary = PartOf<BinaryOp>(input.operation()))
    return binary->operands[0].codes.shape() == binary->operands[1].codes.shape();
  return IsOneOf<LogisticOp, TanhOp, HardSwishOp, LeakyReluOp, ReluOp>(input);
}

}  // namespace

std::optional<Case> ChannelsLast(const Case& input, const Profile& profile, bool has_such_data) {
  const auto* windows = PartOf<Windows>(input.operation());
  const bool is_convolution = PartOf<ConvOp>(input.operation()) != nullptr;
  const bool can_turn = windows == nullptr
                            ? IsElementwise(input)
                            : windows->data_layout == "NCHW" && windows->out_layout == "NCHW";
  if (!can_turn || !(has_such_data || is_convolution) || input.outputs().front().shape.size() != 4)
    return std::nullopt;
  CaseData data = input.data();
  if (is_convolution) data.attrs["out_layout"] = std::string("NHWC");
  if (has_such_data && windows != nullptr) data.attrs["data_layout"] = std::string("NHWC");
  for (auto& [name, tensor] : data.inputs) {
    if (has_such_data && input.op().InputNamed(name).is_data())
      tensor = Permuted(tensor, {0, 2, 3, 1});
  }
  Case turned(std::move(data));
  const Choice* const before = profile.Choose(input);
  const Choice* const after = profile.Choose(turned);
  return before != nullptr && after != nullptr && *before == *after
             ? std::optional(std::move(turned))
             : std::nullopt;
}

}  // namespace qverify::bench
