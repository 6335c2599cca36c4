#pragma once

#include <memory>

#include "core/implementation.h"
#include "core/numbers/scalar_function.h"

namespace qverify::proof {

// Runs a function of blocks as if it were elementwise: its x and its y have an element for each of
// `count` inputs. `whole` repeats `input`, which is the function's case of that count.
std::unique_ptr<Repeater> SpreadOverBlocks(std::unique_ptr<Repeater> whole, const Case& input,
                                           const ScalarFunction& function, int64_t count);

}  // namespace qverify::proof
