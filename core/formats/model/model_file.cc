#include "core/formats/model/model_file.h"

#include <map>

#include "core/formats/model/layer_work.h"
#include "core/formats/model/mapped_file.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {

namespace {

// The layer that writes an output knows more of it than the file states.
void DescribeOutputs(Model& model) {
  std::map<std::string_view, const ModelTensor*> written;
  for (const Layer& layer : model.layers) {
    for (const ModelTensor& output : layer.outputs) written.emplace(output.name, &output);
  }
  for (ModelTensor& output : model.outputs) {
    if (written.contains(output.name)) output = *written.at(output.name);
  }
}

}  // namespace

bool NamesModel(const std::filesystem::path& path) {
  const std::string suffix = Lowercase(path.extension().string());
  return suffix == ".tflite" || suffix == ".onnx";
}

Model ReadModel(const std::filesystem::path& path, const Implementation& reference,
                const DumpedTensors& dumped) {
  return Within(path.string(), [&] {
    const internal::MappedFile file(path);
    const std::string_view bytes = file.bytes();
    if (bytes.empty()) throw InputError("is empty");
    if (bytes.starts_with("version https://git-lfs"))
      throw InputError("is a Git LFS pointer, not the model itself; run `git lfs pull`");

    // The content decides, since models are often saved under other names.
    const bool is_tflite = bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3";
    const std::string suffix = Lowercase(path.extension().string());
    if (!is_tflite && suffix == ".tflite") throw InputError("is not a TensorFlow Lite model");
    // An ONNX file starts with the number of its format, which is field 1.
    if (!is_tflite && suffix != ".onnx" && bytes.front() != '\x08')
      throw InputError("is neither a .tflite nor an .onnx model");

    Model model = is_tflite ? internal::ReadTflite(bytes, dumped)
                            : internal::ReadOnnx(bytes, path, reference, dumped);
    model.path = path.string();
    model.format = is_tflite ? "tflite" : "onnx";
    internal::MarkShapeArithmetic(model.layers);
    DescribeOutputs(model);
    return model;
  });
}

}  // namespace qverify
