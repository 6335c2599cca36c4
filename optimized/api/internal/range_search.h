// The ranges that the histogram observers choose. Each lies within the histogram's own.
#pragma once

#include "optimized/api/internal/histogram.h"
#include "optimized/api/observer.h"
#include "optimized/api/scheme.h"

namespace qverify::api::internal {

// These two suit a logarithmic histogram, which no outlier can coarsen.
Range PercentileRange(const Histogram& histogram, double percentile);
Range LeastErrorRange(const Histogram& histogram, const Scheme& scheme);

// These two need a linear one, to see how values lie within one code.
Range LeastDivergenceRange(const Histogram& histogram, const Scheme& scheme);
Range MostEntropyRange(const Histogram& histogram, const Scheme& scheme);

}  // namespace qverify::api::internal
