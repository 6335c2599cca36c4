// A layer as a small case that holds none of the user's weights or data.

#pragma once

#include <optional>

#include "core/model.h"
#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "properties/model/layers.h"

namespace qverify::model {

// Checks the subject on twins of the layer, whose weights, bias and data are drawn at random. Every
// counterexample of the report is shrunk from such a twin.
Report CheckTwins(const Model& model, const Layer& layer, const Subject& subject,
                  const ModelPlan& plan);

// A twin with as few pixels and channels as keep its attributes and its kernel's size.
Case SmallTwin(const Layer& layer, const ModelPlan& plan);

}  // namespace qverify::model
