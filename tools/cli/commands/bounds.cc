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

bool HasBounds(const std::vector<LayerBounds>& layers, const std::string& op) {
  return std::ranges::any_of(layers, [&](const LayerBounds& layer) {
    return layer.skipped.empty() && (op.empty() || layer.op == op);
  });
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

  std::vector<bool> is_bounded(layers.size());
  for (size_t i = 0; i < layers.size(); ++i) is_bounded[i] = layers[i].skipped.empty();
  Report share;
  given.AddShares("bounded", options.ops, is_bounded, share);
  const auto bounded = static_cast<size_t>(std::ranges::count(is_bounded, true));
  if (given.models.empty() && bounded > 0 && 2 * bounded < layers.size())
    share.unjudged.push_back(
        fmt::format("only {} of {} cases were bounded", bounded, layers.size()));
  const auto has_bounds = [&](const std::string& op) { return HasBounds(layers, op); };
  const bool is_done =
      has_bounds("") && std::ranges::all_of(options.ops, has_bounds) && share.unjudged.empty();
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
