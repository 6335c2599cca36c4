// Where small floats take their place among the types of an outline.
#include <algorithm>

#include "properties/generators/internal/outline.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {

DType DrawAnyCodeType(Dice& dice, const Aim& aim, std::string_view fact) {
  std::vector<Odds<std::string_view>> types(kCodeTypeOdds.begin(), kCodeTypeOdds.end());
  types.insert(types.end(), {{16, "float8_e4m3fn"},
                             {9, "float8_e5m2"},
                             {10, "float4_e2m1fn"},
                             {5, "float8_e4m3fnuz"},
                             {4, "float8_e5m2fnuz"},
                             {4, "float6_e2m3fn"},
                             {4, "float6_e3m2fn"},
                             {6, "float8_e8m0fnu"}});
  // A zero point that is a small float has the type of the codes.
  const auto is_wanted = [&](std::string_view type) { return aim.Wants("zero_point", type); };
  if (!is_wanted("none") && std::ranges::none_of(CodeTypes(), is_wanted) &&
      std::ranges::any_of(ZeroPointTypes(), is_wanted))
    std::erase_if(types, [&](const auto& odds) { return !is_wanted(odds.value); });
  return ParseDType(aim.Word(dice, fact, types));
}

DType DrawAnyScaleType(Dice& dice, const Aim& aim, DType data, DType codes) {
  const bool is_wanted = !aim.Wants("scale_type", "float32");
  const int small = IsSmallFloat(codes) ? 8 : (is_wanted || aim.has_several_formats() ? 1 : 0);
  return aim.Type(dice, "scale_type",
                  {{16, "float32"},
                   {32, Name(data)},
                   {1, "float16"},
                   {1, "bfloat16"},
                   {small, "float8_e8m0fnu"},
                   {small, "float8_e4m3fn"}});
}

void DrawFloatZeroPoint(Dice& dice, const Aim& aim, DType codes, const Shape& shape,
                        Tensors& inputs) {
  if (!IsSigned(codes)) return;
  const bool is_set = aim.Flag(dice, "has_zero_point", 6);
  if (aim.Word(dice, "zero_point", {{is_set ? 0 : 4, "none"}, {1, Name(codes)}}) != "none")
    inputs["zero_point"] = Filled(codes, shape, is_set ? 1 : 0);
}

bool SuitsZeroPoint(const Case& outline, const Arithmetic& arithmetic) {
  const auto* to = std::get_if<FloatQuantizeArithmetic>(&arithmetic);
  const auto* from = std::get_if<FloatDequantizeArithmetic>(&arithmetic);
  const bool needs_zero =
      (to != nullptr && to->zero_point == FloatQuantizeArithmetic::ZeroPoint::kZero) ||
      (from != nullptr && from->zero_point == FloatDequantizeArithmetic::ZeroPoint::kZero);
  const Tensor* zero_point = outline.Find("zero_point");
  return !needs_zero || zero_point == nullptr || zero_point->size() == 0 ||
         zero_point->FloatAt(0) == 0;
}

Trait WithSmallFloats(Trait trait, bool (*is_included)(DType)) {
  for (const DTypeInfo& info : kDTypes) {
    if (is_included(info.dtype)) trait.words.push_back(info.name);
  }
  trait.has_types_on_request = true;
  return trait;
}

WordList ZeroPointTypes() {
  return WithSmallFloats({.words = CodeTypes()}, IsSignedSmallFloat).words;
}

}  // namespace qverify::generators
