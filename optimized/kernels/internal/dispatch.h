// Dispatch to a given target. Highway's own dispatch goes by one choice for the whole process.
#pragma once

#include <hwy/targets.h>

#include <cstddef>

#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

template <class Function, size_t kSize>
Function TableEntry(const Function (&table)[kSize], [[maybe_unused]] Target target) {
  if constexpr (kSize == 1) {
    return table[0];  // A build for one target.
  } else {
    hwy::ChosenTarget chosen;
    chosen.Update(target.bit());
    return table[chosen.GetIndex()];
  }
}

}  // namespace qverify::kernels::internal

// A pointer to the version of `function` that was compiled for `target`. Needs
// HWY_EXPORT(function).
#define QVERIFY_FOR_TARGET(function, target) \
  ::qverify::kernels::internal::TableEntry(HWY_DISPATCH_TABLE(function), target)
