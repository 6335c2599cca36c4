#include "properties/model/origins.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "properties/gate/parallel.h"
#include "properties/judge/judge.h"
#include "properties/judge/knob_change.h"
#include "properties/model/dumped_layer.h"

namespace qverify::model {
namespace {

// The layers that read a tensor which differs, or which a difference may have reached unseen.
std::vector<bool> WithChangedInputs(const Model& model, const std::vector<JudgedLayer>& layers) {
  std::set<std::string_view> changed;
  std::vector<bool> has_changed_input(layers.size());
  for (size_t place = 0; place < layers.size(); ++place) {
    const Layer& layer = model.layers[place];
    const JudgedLayer& judged = layers[place];
    has_changed_input[place] = std::ranges::any_of(
        layer.inputs, [&](const ModelTensor& input) { return changed.contains(input.name); });
    const auto pass_on = [&](const ModelTensor& output) {
      const bool may_differ = has_changed_input[place] || !judged.differing.empty();
      if (may_differ && std::ranges::count(judged.agreeing, output.name) == 0)
        changed.insert(output.name);
    };
    std::ranges::for_each(layer.outputs, pass_on);
    if (layer.real_output) pass_on(*layer.real_output);
  }
  return has_changed_input;
}

// How many elements of one dump the other's arithmetic would not give, on the same inputs.
size_t WrongUnderOther(const DumpedRun& run, size_t place, const JudgedLayer& judged,
                       size_t other) {
  const ProfilePtr profile = FollowedProfile(judged.row.dumps[other], judged.profiles.at(other));
  if (!profile) return 0;
  const bool is_known = profile == judged.profiles.at(1 - other) &&
                        judged.row.dumps[0].rewritten == judged.row.dumps[1].rewritten;
  if (is_known) return judged.wrong.at(1 - other);
  const LayerTensors tensors = LoadLayer(run, place).value();
  const Form form(run.model.layers[place].bind(tensors.inputs), judged.rewrites.at(other), profile);
  const std::optional<Expectation> expectation = TryExpect(form.input, *profile);
  return expectation ? Judge(*expectation, form.CaseOutputs(tensors.outputs)).mismatches.size() : 0;
}

// Whether each dump's outputs follow from its own inputs.
bool IsExplained(const LayerRow& row) {
  return !row.dumps.empty() && std::ranges::all_of(row.dumps, [](const DumpFinding& finding) {
    return finding.status == DumpFinding::Status::kAgrees || !finding.follows.empty();
  });
}

// For a layer whose inputs differ. One arithmetic may allow all that the other gives, so both are
// tried.
size_t NewElements(const std::vector<DumpedRun>& runs, size_t place, const JudgedLayer& judged) {
  const std::vector<DumpFinding>& dumps = judged.row.dumps;
  if (!judged.profiles[0] || !judged.profiles[1] || !judged.bad_dumps.empty()) return 0;
  const bool are_alike = !dumps[0].follows.empty() && dumps[0].follows == dumps[1].follows &&
                         dumps[0].rewritten == dumps[1].rewritten;
  if (are_alike) return 0;
  const size_t wrong = WrongUnderOther(runs[1], place, judged, 0);
  return wrong > 0 ? wrong : WrongUnderOther(runs[0], place, judged, 1);
}

}  // namespace

ptrdiff_t FameOf(std::string_view profile) {
  constexpr std::array<std::string_view, 9> kKnown = {
      "onnx",    "onnxruntime-avx2", "onnxruntime",      "tflite-micro",
      "xnnpack", "tflite-optimized", "litert-optimized", "tflite",
      "litert"};
  return std::ranges::find(kKnown.rbegin(), kKnown.rend(), profile).base() - kKnown.begin();
}

void NameArithmetics(size_t side, bool is_told, std::vector<JudgedLayer>& layers) {
  std::vector<DumpFinding*> findings;
  std::map<std::string, size_t> counts;
  for (JudgedLayer& judged : layers) {
    if (side >= judged.row.dumps.size()) continue;
    findings.push_back(&judged.row.dumps[side]);
    for (const Identification::Match& match : findings.back()->arithmetic.matches)
      ++counts[match.profile];
  }
  for (DumpFinding* finding : findings) {
    if ((is_told && !finding->follows.empty()) || finding->arithmetic.matches.empty()) continue;
    const auto rank = [&](const Identification::Match& match) {
      return std::tuple(counts[match.profile], match.profile == finding->follows,
                        FameOf(match.profile));
    };
    finding->follows = std::ranges::max(finding->arithmetic.matches, {}, rank).profile;
  }
}

ProfilePtr FollowedProfile(const DumpFinding& finding, const ProfilePtr& judged_by) {
  if (finding.follows.empty()) return nullptr;
  return finding.follows == judged_by->name ? judged_by : BuiltinProfile(finding.follows);
}

void TraceOrigins(const Model& model, const std::vector<DumpedRun>& runs, size_t jobs,
                  std::vector<JudgedLayer>& layers) {
  const std::vector<bool> has_changed_input = WithChangedInputs(model, layers);
  ParallelFor(layers.size(), jobs, [&](size_t place) {
    LayerRow& row = layers[place].row;
    const size_t differing = row.difference ? row.difference->differing() : 0;
    if (differing == 0) return;
    row.new_elements =
        has_changed_input[place] ? NewElements(runs, place, layers[place]) : differing;
    const bool has_misfit = std::ranges::any_of(row.dumps, [](const DumpFinding& finding) {
      return finding.status == DumpFinding::Status::kDiverges && finding.follows.empty();
    });
    row.origin = row.is_part || IsExplained(row) ? Origin::kInherited : Origin::kUnknown;
    if (row.new_elements > 0 || has_misfit) row.origin = Origin::kNew;
  });
}

}  // namespace qverify::model
