// What a difference of arithmetic does to a model's final outputs.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/model.h"
#include "core/report/layer_report.h"
#include "properties/model/layers.h"

namespace qverify::model {

// Needs tensors of one type and size. `step` is that of the model's tensor.
Distance DistanceBetween(const Tensor& first, const Tensor& second, std::optional<double> step);

// The place of the greatest element in each row, if the tensor has a row of scores for each item of
// its batch.
std::optional<Tensor> LabelOf(const Tensor& scores);

// Those of one input. An output that either lacks is left out.
OutputChanges ChangesBetween(const Model& model, const Tensors& first, const Tensors& second);

void Accumulate(const OutputChanges& more, OutputChanges& total);

// Runs the model under the first plan's profiles, once for each layer, with that layer alone under
// the second's. The layers that change an output on some input come back, the most telling first.
// `progress` gets the runs that are done, and all. Throws as Execute() does.
std::vector<LayerSwitch> SwitchEachLayer(const Model& model, const std::vector<Tensors>& inputs,
                                         const ModelPlan& first, const ModelPlan& second,
                                         const std::function<void(size_t, size_t)>& progress);

}  // namespace qverify::model
