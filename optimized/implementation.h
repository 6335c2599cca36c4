// The Highway kernels as an Implementation, which answers cases under a profile.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "optimized/kernels/target.h"
#include "optimized/prepared_call.h"

namespace qverify::optimized {

// "" gives the best target, named "highway". "all" gives every target that this CPU runs, and a
// name such as "avx2" gives that one; these are named like "highway:avx2".
// Throws InputError, listing the choices.
//
// They run a case by every strategy that can take it. With `only_rank` they run it by the one of
// that rank in cost, or if there is none, by the cheapest.
std::vector<std::unique_ptr<Implementation>> MakeImplementations(
    std::string_view target, std::optional<size_t> only_rank = {});

// A call that is ready to run, or the reply that declines the case.
std::variant<PreparedCall, Reply> Prepare(const Case& input, const Profile& profile,
                                          kernels::Target target);

}  // namespace qverify::optimized
