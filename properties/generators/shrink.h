#pragma once

#include <cstddef>
#include <functional>

#include "core/case.h"

namespace qverify {

// Simplifies the shapes, attributes and values of a failing case for as long as it still fails.
// Calls `still_fails` at most `max_calls` times, and only on valid cases. Returns the last case on
// which that was true, or else `failing` itself.
Case Shrink(const Case& failing, const std::function<bool(const Case&)>& still_fails,
            size_t max_calls);

}  // namespace qverify
