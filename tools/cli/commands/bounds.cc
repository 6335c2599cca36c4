#include "reference/bounds/bounds.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "properties/gate/parallel.h"
#include "reports/json.h"
#include "tools/cli/arguments/given_cases.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/output.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

void SaveWitnesses(LayerBounds& layer, const fs::path& folder) {
  if (layer.witnesses.empty()) return;
  std::string lines;
  for (const Witness& witness : layer.witnesses) {
    lines += CaseJson({.input = witness.input,
                       .op = layer.op,
                       .name = witness.name,
                       .profile = saved::ProfileSeenFrom(folder, witness.profile),
                       .source = "qverify bounds",
                       .outputs = witness.outputs});
    lines += '\n';
  }
  layer.witness_file = SaveByContent(folder, layer.op, ".jsonl", lines);
}

// Every layer of a model must have bounds, half of the cases of files, and each named operator.
Report ShareOf(const std::vector<LayerBounds>& layers, const Given& given,
               const std::vector<std::string>& ops) {
  std::vector<bool> is_bounded(layers.size());
  for (size_t i = 0; i < layers.size(); ++i) is_bounded[i] = layers[i].skipped.empty();
  Report share;
  given.AddShares("bounded", ops, is_bounded, share);

  size_t cases = layers.size();
  auto bounded = static_cast<size_t>(std::ranges::count(is_bounded, true));
  const bool has_any = bounded > 0;
  for (const auto& [model, places] : given.models) {
    for (const std::optional<size_t> place : places) {
      cases -= place ? 1 : 0;
      bounded -= place && is_bounded[*place] ? 1 : 0;
    }
  }
  if (2 * bounded < cases)
    share.unjudged.push_back(fmt::format("only {} of {} cases were bounded", bounded, cases));
  if (!share.unjudged.empty()) return share;
  for (const std::string& op : ops) {
    const auto is_its = [&](const LayerBounds& layer) {
      return layer.op == op && layer.skipped.empty();
    };
    if (std::ranges::none_of(layers, is_its))
      share.unjudged.push_back("no case of " + op + " was bounded");
  }
  if (!has_any && ops.empty()) share.unjudged.emplace_back("nothing was bounded");
  return share;
}

int RunBounds(const ParameterOptions& options) {
  const ProfilePtr other = SecondProfile(options);
  const Given given = GivenCases(options, std::nullopt);
  const std::vector<GivenCase>& cases = given.cases;
  std::vector<LayerBounds> layers(cases.size());
  ParallelFor(cases.size(), options.jobs, [&](size_t i) {
    layers[i] = Within(cases[i].where, [&] {
      return reference::BoundsOf(cases[i].input, *cases[i].profile, other.get());
    });
    layers[i].where = cases[i].where;
  });
  // The bounds matter more than the files.
  try {
    for (LayerBounds& layer : layers)
      SaveWitnesses(layer, options.out.value_or("qverify-witnesses"));
  } catch (const InputError& error) {
    ReportLostOutput(fmt::format("the witnesses were not saved: {}", error.what()));
  }

  const Report share = ShareOf(layers, given, options.ops);
  const bool is_done = share.unjudged.empty();
  Emit(options, reports::Json(layers, is_done ? Verdict::kPass : Verdict::kInconclusive, share));
  return is_done ? kExitPass : kExitNothingChecked;
}

}  // namespace

void DeclareBounds(CommandLine& line) {
  auto [options, flags] =
      line.Add("bounds", "Give the worst error over all inputs, and say whether a sum can overflow",
               RunBounds);
  flags.Parameters(options, "Give two for their largest difference")
      .Out("Where witnesses are saved (default: qverify-witnesses)")
      .Jobs()
      .Verbose("The accumulators of every channel")
      .Renderings()
      .Examples(R"(
  qverify bounds net.tflite
  qverify bounds net.tflite --profile tflite --profile xnnpack    # a tolerance that you can justify
  qverify bounds --op fake_quant_min_max --set min=-0.1 --set max=6
  qverify bounds --op quantize_blocks --set dtype=float4_e2m1fn --profile torchao-even)");
}

}  // namespace qverify::cli
