#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/cli/arguments/model_runner.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

struct WholeRunOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.ReadsAll(inputs);
    if (dump) own.outputs.emplace_back("--out", *dump);
    return own;
  }

  std::vector<std::string> inputs;
  std::optional<std::string> dump;
};

// The file appears whole, or not at all.
DumpRemarks WriteDump(const ModelRunner& runner, const Tensors& inputs, const std::string& file) {
  const std::filesystem::path place = PlaceOf(file);
  RefuseToReplaceInput(place);
  if (std::filesystem::is_other(place)) throw InputError("--out", "must be a regular file");
  std::filesystem::create_directories(place.parent_path());
  const hosts::TemporaryFolder draft(place.parent_path());
  DumpRemarks remarks = runner.Dump(inputs, draft.path() / "dump.npz", ProgressLine());
  std::filesystem::rename(draft.path() / "dump.npz", place);
  return remarks;
}

int RunWhole(const WholeRunOptions& options) {
  if (!options.dump || !Lowercase(*options.dump).ends_with(".npz"))
    throw InputError("--out", "must name the dump, an .npz file");
  const Model model = OpenModel(options.files.front());
  const std::vector<Tensors> inputs = InputsFor(model, options.inputs, options.seed, 1);
  if (inputs.size() != 1)
    throw InputError(
        "--input",
        fmt::format("gives {} inputs, but a dump is of one; `qverify model --run` takes several",
                    inputs.size()));
  const ModelRunner runner(options.impl.value_or("reference"), model, options,
                           GivenProfile(options.profile));
  if (runner.runs_whole() && (options.profile || !options.ops.empty()))
    throw InputError(runner.name(),
                     "runs the whole model in its own way, so it takes no --profile or --op");
  CatchInterrupts();
  const DumpRemarks remarks = WriteDump(runner, inputs.front(), *options.dump);
  Report ending;
  runner.Finish(ending);

  const std::string under =
      runner.runs_whole() ? ""
                          : " under " + (runner.profile() ? runner.profile()->name : model.profile);
  std::string text =
      Printable(fmt::format("Wrote {}: {} on {}{}, from {}.", *options.dump, model.path,
                            runner.name(), under,
                            options.inputs.empty() ? fmt::format("noise of seed {}", options.seed)
                                                   : "the given input")) +
      "\n";
  for (const std::string& note : remarks.notes) text += Printable(note) + "\n";
  Show(std::cout, text);
  if (!ending.exits.empty())
    throw model::Stopped(runner.name() + ": " + ending.exits.front().reason, /*of_failure=*/true);
  if (!remarks.undefined.empty()) throw model::Stopped(remarks.undefined);
  return kExitPass;
}

}  // namespace

void DeclareRun(CommandLine& line) {
  auto [options, flags] = line.Add("run", "Compute every tensor of a model, bit for bit", RunWhole);
  flags.Words("MODEL", options.files, "A .tflite or .onnx file", Arity::kOne)
      .Text("--out", "DUMP.npz", options.dump, "Where the tensors go")
      .Repeated("--input", "FILE", options.inputs,
                "An .npy or .npz file; one for each input of the model (default: noise)")
      .Impl("reference (the default), highway, a plug-in, a program or an adapter")
      .Profile(
          "The arithmetic (default: the implementation's own, or else tflite or onnxruntime, by "
          "the format)")
      .Repeated(
          "--op", "OP", options.ops,
          "Give only this operator to --impl, and the others to the reference; may be repeated")
      .Seed()
      .Hosting()
      .Examples(R"(
  qverify run net.tflite --input image.npy --profile litert --out golden.npz
  qverify run net.tflite --impl adapter:litert-xnnpack --out live.npz
  qverify run net.tflite --impl lib:./libkernel.so --op conv2d --out mine.npz)");
}

}  // namespace qverify::cli
