#pragma once

#include <functional>

#include "core/model.h"
#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "properties/model/layers.h"

namespace qverify::model {

// Checks the subject on each covered layer, bounds the layer, and times it. `progress` gets each
// layer as its turn comes.
Report CheckLayers(const Model& model, const Subject& subject, const ModelPlan& plan,
                   const std::function<void(const Layer&)>& progress = {});

// Sets the bounds of each row that the plan takes. The rows are those of the model's layers.
// `beside_dumps` leaves out the forward convolutions, products and tables: a network has so many
// that their bounds take several times as long as judging it.
void AddBounds(const Model& model, const ModelPlan& plan, bool beside_dumps,
               std::vector<LayerRow>& rows);

}  // namespace qverify::model
