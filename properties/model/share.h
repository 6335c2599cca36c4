// How much of a model a command judged, and whether that is all that it was asked about.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model.h"
#include "core/report/report.h"

namespace qverify::model {

struct LayersDone {
  std::string_view verb = "judged";  // What the command does to a layer.
  std::vector<std::string> ops;      // Those asked about. If empty, every layer that computes is.
  std::vector<bool> is_done;         // For each layer, whether it passed or failed.
  std::string whose;                 // Ends the clause, as in "in npu.npz".
};

// Adds the shares of the layers and of the multiply-adds to the report's scope. A layer that was
// asked about, and is neither done nor part of one that is, makes the report inconclusive.
void AddShare(const Model& model, const LayersDone& share, Report& report);

}  // namespace qverify::model
