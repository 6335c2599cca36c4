#include "core/operators/resize.h"

#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation ValidateResize(Validator& in) {
  ResizeOp op;
  ReadCodes(in, op);
  ReadImageSizes(in, op);
  const std::vector<int64_t> size = in.IntList("size", {1, kLargestAttr}, 2);
  op.height.output = size[0];
  op.width.output = size[1];
  const std::string_view mode = in.Word("mode", {"bilinear", "nearest"});
  op.is_bilinear = mode == "bilinear";
  op.aligns_corners = in.Get<bool>("align_corners", false);
  op.has_half_pixels = in.Get<bool>("half_pixel", false);
  if (op.is_bilinear && op.aligns_corners && op.has_half_pixels)
    BadAttr("half_pixel", "cannot go with align_corners in a bilinear resize");
  AddCodesOutput(in, op, op.OutputShape(op.input_channels));
  in.SetChannelAxis(op.out_layout.find('C'));
  in.AddFact("mode", mode);
  return op;
}

}  // namespace

Operator ResizeOp::Record() {
  Operator op = CodesRecord("resize", ValidateResize,
                            {{"size", AttrKind::kIntList, "height, width"},
                             {"mode", AttrKind::kText},
                             {"align_corners", AttrKind::kBool},
                             {"half_pixel", AttrKind::kBool},
                             {"data_layout", AttrKind::kText}});
  op.facts.push_back({"mode", {"bilinear", "nearest"}});
  op.sample_attrs = {{"size", Shape{1, 1}}};
  op.body_units = {"elements", "channels"};
  return op;
}

KnobTable TableOf(ResizeArithmetic& a) {
  return {{
      {"bilinear",
       a.bilinear,
       {{"exact"},
        {"step-q10", "the step between outputs has 10 fraction bits"},
        {"weights-q11", "the weights have 11 fraction bits"},
        {"float32", "it blends in float32"},
        {"float32-weights", "it blends in float32, with one weight for each corner"}}},
      {"nearest",
       a.nearest,
       {{"exact"},
        {"float32", "the positions are float32"},
        {"step-q16", "the step between outputs has 16 fraction bits"}}},
      KnobOf(a.result),
      Knob(a.rounding),
  }};
}

}  // namespace qverify
