// Values for a layer of a model, whose parameters are given.

#ifndef QVERIFY_PROPERTIES_GENERATORS_LAYER_DATA_H_
#define QVERIFY_PROPERTIES_GENERATORS_LAYER_DATA_H_

#include "core/case.h"
#include "properties/generators/choices.h"

namespace qverify {

// The case with another x. Reals lie across the range of the codes, half of them beside a tie. The
// data of a convolution spans 1 / 2^quietness of its type, since full-range noise makes most real
// layers saturate.
Case WithDrawnData(const Case& layer, int quietness, Choices& choices);

// The case with other weights and another bias, if it has any. Only the bias's power of two is
// kept.
Case WithDrawnWeights(const Case& layer, Choices& choices);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_GENERATORS_LAYER_DATA_H_
