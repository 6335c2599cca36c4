#include "properties/model/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "properties/model/reinterpretation.h"

namespace qverify::model {

DumpedRun OpenRun(const Model& model, const std::filesystem::path& path,
                  const Implementation& reference) {
  Dump dump = OpenDump(path, model);
  Model settled =
      ReadModel(model.path, reference, [&](const ModelTensor& tensor) -> std::optional<Tensor> {
        const auto array = dump.arrays.find(tensor.name);
        if (array == dump.arrays.end() || (!tensor.dtype && !array->second.StoredType()))
          return std::nullopt;
        return Load(dump, tensor).value().tensor;
      });
  return {std::move(settled), std::move(dump)};
}

void RequireTwoRuns(const DumpedRun& first, const DumpedRun& second) {
  for (const auto& [name, array] : first.dump.arrays) {
    const auto other = second.dump.arrays.find(name);
    if (other == second.dump.arrays.end() || !array.IsSameAs(other->second)) continue;
    if (std::ranges::count(first.model.inputs, name, &ModelTensor::name) > 0) continue;
    throw InputError(fmt::format("{} and {} are the same file; give the results of two runs",
                                 array.where(), other->second.where()));
  }
}

}  // namespace qverify::model
