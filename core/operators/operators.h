// The rows of the table of operators.
#pragma once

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
Operator TransposedConvOperator();

}  // namespace qverify
