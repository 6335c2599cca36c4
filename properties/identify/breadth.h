#pragma once

#include <cstddef>
#include <vector>

#include "properties/identify/evidence.h"
#include "properties/judge/trial.h"

namespace qverify::identify {

// Up to `count` of the trials: each in turn the one that adds the most values of traits to those of
// the samples. They are all of one operator, and there is at least one sample.
std::vector<Trial> MostNovel(const std::vector<Trial>& trials, const std::vector<Sample>& samples,
                             size_t count);

}  // namespace qverify::identify
