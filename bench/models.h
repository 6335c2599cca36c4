// Times whole models.
#pragma once

#include <filesystem>
#include <vector>

#include "bench/bench.h"
#include "core/model.h"
#include "properties/model/layers.h"

namespace qverify::bench {

// Two rows: the reference's run of the model under `layers`, and the judging of that run's dump
// beside another arithmetic's. The dumps go into `folder`. Throws InputError.
std::vector<Benchmark> TimeReference(const Model& model, const model::ModelPlan& layers,
                                     const BenchPlan& plan, const std::filesystem::path& folder);

// The kernels' run of the model, with only its outputs kept. Throws InputError.
Benchmark TimeKernels(const Model& model, const model::ModelPlan& layers, const BenchPlan& plan);

}  // namespace qverify::bench
