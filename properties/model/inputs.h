// What a model is run on. Each Tensors has every input of one run, by its name. All throw
// InputError.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model.h"
#include "properties/model/run.h"

namespace qverify::model {

// docs/models.md says how arrays are matched to inputs, and when they make several runs.
std::vector<Tensors> ReadInputs(const Model& model, const std::vector<std::string>& files);

// The same on every machine.
Tensors NoiseFor(const Model& model, uint64_t seed, uint64_t index);

Tensors InputsOf(const DumpedRun& run);

}  // namespace qverify::model
