// Reads .tflite and .onnx files. docs/model-layers.md says which of their layers become cases.

#pragma once

#include <filesystem>

#include "core/implementation.h"
#include "core/model.h"

namespace qverify {

// By its suffix.
bool NamesModel(const std::filesystem::path& path);

// `reference` works out the constants that a model quantizes or dequantizes as it runs.
// `dumped` settles what the file leaves open: shapes, types, and constants that may be overridden.
// The list of layers is the same with it and without. Throws InputError, naming the file and the
// layer.
Model ReadModel(const std::filesystem::path& path, const Implementation& reference,
                const DumpedTensors& dumped = {});

}  // namespace qverify
