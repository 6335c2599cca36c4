#ifndef QVERIFY_PROPERTIES_MODEL_CHECK_LAYERS_H_
#define QVERIFY_PROPERTIES_MODEL_CHECK_LAYERS_H_

#include <functional>

#include "core/model.h"
#include "core/report.h"
#include "properties/model/layers.h"
#include "properties/subject.h"

namespace qverify::model {

// Checks the subject on each covered layer, bounds the layer, and times it. `progress` gets each
// layer as its turn comes.
Report CheckLayers(const Model& model, const Subject& subject, const Plan& plan,
                   const std::function<void(const Layer&)>& progress = {});

// Sets the bounds of each row that the plan takes. The rows are those of the model's layers.
void AddBounds(const Model& model, const Plan& plan, std::vector<LayerRow>& rows);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_CHECK_LAYERS_H_
