// The parts of a case's JSON object. Each function throws InputError, naming the field.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/case.h"
#include "core/formats/data_folders.h"
#include "core/formats/internal/json.h"
#include "core/tensor.h"

namespace qverify::internal {

// Checks that `json` is an object, of a version that this release reads.
void CheckEnvelope(const Json& json);

// Checks the path of every tensor of a case or a reply, before any is read.
void ConfineTensorFiles(const Json& json, const DataFolders& folders);

// Empty if the member is absent.
std::string OptionalString(const Json& json, std::string_view key);

// Reads "op", "attrs" and "inputs". Paths are relative to `folder`.
CaseData ReadCaseData(const Json& json, const std::filesystem::path& folder);

// Reads the value of "outputs". A bare number or list takes its type and shape from `specs`.
Tensors ReadOutputs(const Json& outputs, const std::vector<OutputSpec>& specs,
                    const std::filesystem::path& folder);

// The values of "attrs" and "inputs", in the operator's order.
std::string AttrsJson(const CaseData& input);
std::string InputsJson(const CaseData& input);

}  // namespace qverify::internal
