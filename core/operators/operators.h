// The rows of the table of operators.
#ifndef QVERIFY_CORE_OPERATORS_OPERATORS_H_
#define QVERIFY_CORE_OPERATORS_OPERATORS_H_

#include "core/operator.h"

namespace qverify {

Operator QuantizeOperator();
Operator DequantizeOperator();
Operator RequantizeOperator();
Operator ChooseQParamsOperator();
Operator MinMaxOperator();
Operator MinMaxGradOperator();
Operator FakeQuantOperator();
Operator FakeQuantGradOperator();
Operator ConvOperator();

}  // namespace qverify

#endif  // QVERIFY_CORE_OPERATORS_OPERATORS_H_
