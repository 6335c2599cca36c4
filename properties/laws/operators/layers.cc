// The operators with weights are special cases of one another.

#include <fmt/format.h>

#include "properties/generators/dice.h"
#include "properties/laws/laws.h"
#include "properties/laws/observe.h"

namespace qverify::laws {
namespace {

// Whether both give the same codes, in the same order, under the arithmetic that `input` gets.
Ruling GivesTheSame(const Case& input, const CaseData& twin, const Profile& profile,
                    const Implementation& subject) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return Ruling::Silent();
  const Profile alike = {.rules = {{.op = twin.op, .choice = *choice}}};
  const std::optional<Observed> own = Observe(input, profile, subject);
  const std::optional<Observed> other = Observe(Case(twin), alike, subject);
  Ruling outcome = Ruling::Silent();
  for (size_t i = 0; own && other && i < own->y.size(); ++i) {
    if (!own->Pinned(i) || !other->Pinned(i)) continue;
    if (!SameElement(own->y, other->y, i))
      return Ruling::Broken(fmt::format("element {} is {}, but {} as {}", i, own->y.TextAt(i),
                                        other->y.TextAt(i), twin.op));
    outcome = Ruling::Held();
  }
  return outcome;
}

}  // namespace

Ruling IsAGroupedConvolution(const Case& input, const Profile& profile,
                             const Implementation& subject) {
  CaseData grouped = input.data();
  grouped.op = "conv2d";
  grouped.attrs["groups"] = std::get<DepthwiseConvOp>(input.operation()).groups;
  return GivesTheSame(input, grouped, profile, subject);
}

Ruling IsAPointwiseConvolution(const Case& input, const Profile& profile,
                               const Implementation& subject) {
  const DenseOp& op = *PartOf<DenseOp>(input.operation());
  if (ElementCount(op.w_batch) > 1) return Ruling::Silent();
  const bool has_columns = op.weights_channel_axis != 0;
  CaseData conv = input.data();
  conv.op = "conv2d";
  conv.attrs["data_layout"] = std::string("NHWC");
  conv.attrs["kernel_layout"] = std::string(has_columns ? "HWIO" : "HWOI");
  conv.inputs["x"] = op.x.Reshaped({1, static_cast<int64_t>(op.x.size()) / op.terms, 1, op.terms});
  conv.inputs["w"] = op.w.Reshaped({1, 1, op.w.shape()[op.w.rank() - 2], op.w.shape().back()});
  return GivesTheSame(input, conv, profile, subject);
}

Ruling IsAdjointOfTransposed(const Case& input, const Profile& profile,
                             const Implementation& subject) {
  const ConvOp& op = *PartOf<ConvOp>(input.operation());
  // Raw sums of the stored codes. One kernel serves both, with its O and I exchanged.
  CaseData forward = {input.data().op, input.data().attrs, {{"x", op.x}, {"w", op.w}}};
  forward.attrs["dtype"] = std::string("int64");
  forward.attrs.erase("qmin");
  forward.attrs.erase("qmax");
  const Case sums(forward);
  const Shape& shape = sums.outputs().front().shape;
  std::vector<int64_t> probe(ElementCount(shape));
  Dice dice(Digest(forward), 0);
  for (int64_t& code : probe) code = dice.Between(INT8_MIN, INT8_MAX);

  CaseData back = {"conv2d_transpose",
                   forward.attrs,
                   {{"x", Tensor::OfInts(DType::kInt8, shape, probe)}, {"w", op.w}}};
  std::string layout = op.kernel_layout;
  std::swap(layout[layout.find('O')], layout[layout.find('I')]);
  const auto leftover = [](const ConvExtent& e) {
    return (e.input + e.pad_begin + e.pad_end - e.span()) % e.stride;
  };
  back.attrs["kernel_layout"] = layout;
  back.attrs["groups"] = op.groups;
  back.attrs["output_padding"] = Shape{leftover(op.height), leftover(op.width)};
  std::swap(back.attrs["data_layout"], back.attrs["out_layout"]);

  const ProfilePtr exact = BuiltinProfile("exact");
  const std::optional<Observed> there = Observe(sums, *exact, subject);
  const std::optional<Observed> again = Observe(Case(back), *exact, subject);
  if (!there || !again || profile.Choose(input) == nullptr) return Ruling::Silent();
  // Modulo 2^64.
  uint64_t difference = 0;
  for (size_t i = 0; i < probe.size(); ++i)
    difference += static_cast<uint64_t>(there->y.IntAt(i)) * probe[i];
  for (size_t i = 0; i < op.x.size(); ++i)
    difference -= static_cast<uint64_t>(again->y.IntAt(i)) * op.x.IntAt(i);
  return difference == 0 ? Ruling::Held() : Ruling::Broken("the inner products differ");
}

}  // namespace qverify::laws
