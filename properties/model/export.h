// A layer as a small case that holds none of the user's weights or data.

#ifndef QVERIFY_PROPERTIES_MODEL_EXPORT_H_
#define QVERIFY_PROPERTIES_MODEL_EXPORT_H_

#include <optional>

#include "core/model.h"
#include "core/report.h"
#include "properties/model/layers.h"
#include "properties/subject.h"

namespace qverify::model {

// Checks the subject on twins of the layer, whose weights, bias and data are drawn at random. Every
// counterexample of the report is shrunk from such a twin.
Report CheckTwins(const Model& model, const Layer& layer, const Subject& subject, const Plan& plan);

// A twin with as few pixels and channels as keep its attributes and its kernel's size.
Case SmallTwin(const Layer& layer, const Plan& plan);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_EXPORT_H_
