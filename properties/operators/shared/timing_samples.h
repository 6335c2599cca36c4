// Variations on a TimingSample that several operators share.
#pragma once

#include "properties/operator_properties.h"

namespace qverify::generators {

// With parameters for blocks of 32 along each row, as in the weights of a language model.
CaseData InInt4Blocks(CaseData data, Noise& noise);

// The case of the gradient of `forward`.
CaseData WithGradients(CaseData forward, Tensor gradients);

}  // namespace qverify::generators
