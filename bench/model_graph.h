// Turns a model into calls of the kernels.
#pragma once

#include <cstddef>

#include "core/model.h"
#include "optimized/kernels/target.h"
#include "optimized/network.h"
#include "properties/model/layers.h"

namespace qverify::bench {

struct ModelGraph {
  optimized::Graph graph;
  // The layers that are prepared again in each run, since their weights or parameters are computed,
  // or that have no kernel.
  size_t unplanned = 0;
};

// `trace` has every tensor of one run, whose shapes then hold for all. The graph refers to the
// model. Throws model::Stopped if the kernels decline a layer.
ModelGraph GraphOf(const Model& model, const model::ModelPlan& plan, const Tensors& trace,
                   kernels::Target target);

}  // namespace qverify::bench
