// The list of operators. Each is a typed operation, which validation makes of a case's inputs and
// attributes. docs/architecture.md says how to add one.
#pragma once

#include <type_traits>
#include <variant>

#include "core/operators/activation.h"
#include "core/operators/binary.h"
#include "core/operators/choose_qparams.h"
#include "core/operators/convolution.h"
#include "core/operators/dense.h"
#include "core/operators/dequantize.h"
#include "core/operators/fake_quant.h"
#include "core/operators/fake_quant_min_max.h"
#include "core/operators/pool.h"
#include "core/operators/quantize.h"
#include "core/operators/quantize_blocks.h"
#include "core/operators/quantize_floats.h"
#include "core/operators/requantize.h"
#include "core/operators/resize.h"
#include "core/operators/softmax.h"

namespace qverify {

// Reports list them in this order. One without a Record() is a further format of an operator.
using Operation =
    std::variant<QuantizeOp, DequantizeOp, RequantizeOp, ChooseQParamsOp, MinMaxOp, MinMaxGradOp,
                 FakeQuantOp, FakeQuantGradOp, TransposedConvOp, PlainConvOp, DepthwiseConvOp,
                 FullyConnectedOp, MatMulOp, AddOp, SubOp, MulOp, AveragePoolOp, MaxPoolOp, MeanOp,
                 SoftmaxOp, LogisticOp, TanhOp, HardSwishOp, LeakyReluOp, ReluOp, ResizeOp, MxOp,
                 Nvfp4Op, IntegerBlocksOp, FloatQuantizeOp, PowerQuantizeOp, FloatDequantizeOp>;

// `Type` is the variant `Found`, with the arithmetic of each of the `Operations` added once.
template <class Operations, class Found = std::variant<>>
struct ArithmeticsOf {
  using Type = Found;
};

template <class Op, class... Rest, class... Found>
struct ArithmeticsOf<std::variant<Op, Rest...>, std::variant<Found...>>
    : ArithmeticsOf<std::variant<Rest...>,
                    std::conditional_t<(std::is_same_v<typename Op::Arithmetic, Found> || ...),
                                       std::variant<Found...>,
                                       std::variant<Found..., typename Op::Arithmetic>>> {};

using Arithmetic = ArithmeticsOf<Operation>::Type;

// Calls `action` with the typed operation and the typed arithmetic, which must belong together.
template <class Action>
auto Visit(const Operation& operation, const Arithmetic& arithmetic, const Action& action) {
  return std::visit(
      [&]<class Op>(const Op& op) {
        return action(op, std::get<typename Op::Arithmetic>(arithmetic));
      },
      operation);
}

// The arithmetic of the same type, with every knob at its default.
inline Arithmetic DefaultOf(const Arithmetic& arithmetic) {
  return std::visit([]<class Typed>(const Typed&) -> Arithmetic { return Typed(); }, arithmetic);
}

// Calls action(std::type_identity<Op>()) for each type of operation that has a Record(), in order.
template <class Action>
void ForEachOperationType(const Action& action) {
  const auto if_it_has_one = [&]<class Op>(std::type_identity<Op> type) {
    if constexpr (requires { &Op::Record; }) action(type);
  };
  [&]<class... Ops>(std::variant<Ops...>* /*list*/) {
    (if_it_has_one(std::type_identity<Ops>()), ...);
  }(static_cast<Operation*>(nullptr));
}

// The part that a family shares, of an operation or an arithmetic. Null if it is of another family.
template <class Part, class Variant>
auto* PartOf(Variant& variant) {
  using Pointer = std::conditional_t<std::is_const_v<Variant>, const Part*, Part*>;
  return std::visit(
      []<class Typed>(Typed& typed) -> Pointer {
        if constexpr (std::is_convertible_v<Typed*, Pointer>) return &typed;
        return nullptr;
      },
      variant);
}

// Of any operator with weights. The transposed convolution has the defaults of the knobs it lacks.
inline WeightedArithmetic WeightedArithmeticOf(const Arithmetic& arithmetic) {
  const auto* whole = std::get_if<WeightedArithmetic>(&arithmetic);
  return whole != nullptr ? *whole : WeightedArithmetic{std::get<ConvArithmetic>(arithmetic)};
}

inline Members MembersOf(Operation& operation) {
  return std::visit([](auto& op) { return op.members(); }, operation);
}

}  // namespace qverify
