#pragma once

#include <cstddef>
#include <vector>

#include "core/case.h"
#include "core/profile.h"
#include "core/report/identification.h"

namespace qverify::identify {

// Small inputs that between them tell these profiles apart, as far as any was found that does.
// Cases like `model` are tried first.
std::vector<Separator> FindSeparators(const std::vector<ProfilePtr>& profiles, const Case& model,
                                      size_t jobs);

}  // namespace qverify::identify
