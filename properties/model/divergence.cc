#include "properties/model/divergence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ranges>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/support/text.h"
#include "properties/model/judge_dumps.h"
#include "properties/model/parting.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

// The layers before one whose outputs could not be compared, back to those whose outputs could.
std::vector<const LayerRow*> UnseenBefore(size_t last, const std::vector<LayerRow>& rows) {
  std::vector<const LayerRow*> unseen;
  std::vector<std::string> needed = rows[last].inputs;
  for (size_t i = last; i-- > 0;) {
    const LayerRow& row = rows[i];
    const bool is_needed = std::ranges::find_first_of(row.outputs, needed) != row.outputs.end();
    if (!is_needed || row.difference) continue;
    if (!row.is_part) unseen.insert(unseen.begin(), &row);
    needed.insert(needed.end(), row.inputs.begin(), row.inputs.end());
  }
  return unseen;
}

bool Differs(const LayerRow& row) { return row.difference && row.difference->differing() > 0; }
bool ChangesCode(const LayerRow& row) { return Differs(row) && !row.difference->is_real; }
bool HasMisfit(const LayerRow& row) { return std::ranges::any_of(row.dumps, IsMisfit); }

// Float32 sums in another order differ by a few units in the last place of their largest terms.
bool IsNoise(const LayerRow& row) {
  return Differs(row) && row.difference->is_real && row.difference->magnitude > 0 &&
         row.difference->largest <= std::ldexp(row.difference->magnitude, -14) && !HasMisfit(row);
}

// Noise in floats is not blamed ahead of a changed code, or of a layer that fails otherwise.
std::vector<LayerRow>::const_iterator FirstDivergence(const std::vector<LayerRow>& rows) {
  const auto first_failed = std::ranges::find(rows, CaseVerdict::kFailed, &LayerRow::verdict);
  const auto telling = std::find_if(first_failed, rows.end(), [](const LayerRow& row) {
    const bool is_suspect = row.verdict == CaseVerdict::kFailed || row.origin == Origin::kUnknown;
    return ChangesCode(row) || (is_suspect && !IsNoise(row));
  });
  return telling == rows.end() ? first_failed : telling;
}

std::string NameText(const LayerRow& row) { return fmt::format("{} ({})", row.name, row.kind); }

// For example "3 of 10 elements, by at most 2 steps".
std::string DistanceText(const Distance& distance) {
  const std::string count =
      fmt::format("{} of {} elements", distance.differing(), distance.elements.elements);
  if (distance.steps > 0)
    return fmt::format("{}, by at most {} step{}", count, *distance.steps,
                       distance.steps == 1 ? "" : "s");
  return distance.largest > 0 ? fmt::format("{}, by at most {:.3g}", count, distance.largest)
                              : count;
}

std::string OutputsText(const OutputChanges& changes) {
  const bool has_several = changes.inputs > 1;
  if (changes.distance.elements.elements == 0) return "The outputs could not be compared.";
  if (changes.outputs_differ == 0)
    return has_several ? fmt::format("The outputs agree on all {} inputs.", changes.inputs)
                       : "The outputs agree.";
  std::string text = has_several ? fmt::format("The outputs differ on {} of {} inputs: in ",
                                               changes.outputs_differ, changes.inputs)
                                 : "The outputs differ in ";
  text += DistanceText(changes.distance) + ".";
  if (!changes.labels_differ) return text;
  if (*changes.labels_differ == 0) return text + " The top label stays the same.";
  return text + (has_several
                     ? fmt::format(" The top label changes on {} of them.", *changes.labels_differ)
                     : " The top label changes.");
}

class Answer {
 public:
  Answer(const std::vector<DumpedRun>& runs, const ModelPlan& plan, Report& report)
      : model_(MostCovered(runs)),
        runs_(runs),
        plan_(plan),
        report_(report),
        findings_(report.Own<ModelFindings>()),
        rows_(findings_.layers) {}

  void Add() {
    findings_.cause = "none";
    const auto first = FirstDivergence(rows_);
    if (first != rows_.end()) {
      const size_t place = first - rows_.begin();
      findings_.first_divergence = first->name;
      SayWhere(place);
      findings_.cause = SayWhy(place);
      SayWhatElseFails(place);
    }
    SaySaturation();
  }

 private:
  template <class... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) {
    findings_.conclusion.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  const std::string& NameOfSide(size_t side) const { return runs_[side].dump.name; }

  void SayWhere(size_t place) {
    const LayerRow& row = rows_[place];
    if (!Differs(row))
      return Say("The first layer that diverges is {}: {}.", NameText(row), row.reason);
    Say("The first layer {} is {}: {} differs in {}.",
        ChangesCode(row) ? "where a code changes" : "that diverges", NameText(row),
        row.outputs.size() == 1 ? "its output " + Quoted(row.outputs.front()) : "its output",
        DistanceText(*row.difference));
    constexpr size_t kMostNames = 6;
    const std::vector<const LayerRow*> unseen = UnseenBefore(place, rows_);
    if (unseen.empty()) return;
    std::vector<std::string> names;
    for (const LayerRow* one : unseen | std::views::take(kMostNames)) names.push_back(one->name);
    Say("It may begin earlier, since a dump lacks the outputs of {} layer{} before it: {}{}.",
        unseen.size(), unseen.size() == 1 ? "" : "s", fmt::join(names, ", "),
        unseen.size() > kMostNames ? ", ..." : "");
    const auto uncovered = std::ranges::find_if(unseen, [&](const LayerRow* one) {
      const Layer& layer = model_.layers[one - rows_.data()];
      return layer.computes && !layer.is_covered() && !layer.move;
    });
    if (uncovered != unseen.end())
      Say("Of those, {} is not covered, since {}.", NameText(**uncovered),
          (*uncovered)->not_covered);
  }

  void SayArithmetic(const LayerRow& row, size_t side) {
    const DumpFinding& finding = row.dumps[side];
    const std::string how = finding.rewritten.empty() ? "" : ", " + finding.rewritten;
    if (finding.follows.empty())
      return Say("On its own input, {} {}{}.", NameOfSide(side), FitText(finding.arithmetic), how);
    const auto builtin = std::ranges::find(BuiltinProfiles(), finding.follows, &Profile::name);
    const std::string what =
        builtin == BuiltinProfiles().end() ? "" : " (" + (*builtin)->description + ")";
    if (NameOfSide(side) == finding.follows)
      return Say("One side is the profile {}{}{}.", finding.follows, what, how);
    Say("On its own input, {} matches {}{}{}.", NameOfSide(side), finding.follows, what, how);
  }

  // Returns the cause.
  std::string SayWhy(size_t place) {
    const Layer& layer = model_.layers[place];
    const LayerRow& row = rows_[place];
    if (layer.move && HasMisfit(row)) return SayMisfit(place);
    const bool is_judged = layer.is_covered() && !row.dumps.empty() &&
                           std::ranges::all_of(row.dumps, [](const DumpFinding& finding) {
                             return finding.arithmetic.observations > 0;
                           });
    for (size_t side = 0; is_judged && side < row.dumps.size(); ++side) SayArithmetic(row, side);
    if (HasMisfit(row)) return SayMisfit(place);
    if (Differs(row) && row.verdict != CaseVerdict::kFailed) return SayInherited(place, is_judged);
    if (IsNoise(row) && (!is_judged || !row.difference->steps)) {
      Say("That is rounding noise of float32, and it changes no code: a legitimate difference.");
      return "float-noise";
    }
    if (!is_judged || std::ranges::count(row.dumps, "", &DumpFinding::follows) > 0) {
      Say("qverify cannot tell whether that is a fault: {}.", WhyNotJudged(layer, row));
      return "unknown";
    }
    if (const std::string parting = AddParting(layer, place, runs_, plan_, report_);
        !parting.empty())
      Say("{}", parting);
    if (std::ranges::any_of(row.dumps, &DumpFinding::saturates)) return "saturation";
    if (MustFollowProfile(runs_, plan_) &&
        std::ranges::count(row.dumps, Status::kDiverges, &DumpFinding::status) > 0) {
      Say("That is a known arithmetic, but not that of {}, which it was held to.", row.profile);
    } else {
      Say("Both are known arithmetics, so this is a legitimate difference, and no fault of this "
          "layer.");
    }
    return "arithmetic";
  }

  std::string WhyNotJudged(const Layer& layer, const LayerRow& row) const {
    if (!layer.is_covered()) return "the layer is not covered, since " + layer.not_covered;
    if (!plan_.Takes(layer)) return "--op leaves the layer out";
    const auto absent = std::ranges::find(row.dumps, "", &DumpFinding::follows);
    return absent == row.dumps.end() ? row.reason : absent->detail;
  }

  // Only noise has failed before this layer.
  std::string SayInherited(size_t place, bool is_judged) {
    const auto first = std::ranges::find(rows_, CaseVerdict::kFailed, &LayerRow::verdict);
    const auto before = std::span(rows_).first(place);
    const auto source = std::ranges::find_if(before, [&](const LayerRow& row) {
      return Differs(row) &&
             std::ranges::find_first_of(row.outputs, rows_[place].inputs) != row.outputs.end();
    });
    Say("Its float input differs already{}. Such noise begins in {}, at {:.2g}.",
        source == before.end() ? ""
                               : fmt::format(", by at most {:.2g}", source->difference->largest),
        NameText(*first), first->difference->largest);
    if (!is_judged || (source != before.end() && !IsNoise(*source))) {
      Say("qverify cannot tell whether that is all, or whether a layer that is not covered has a "
          "fault.");
      return "unknown";
    }
    Say("A value next to a tie then falls on either side: a legitimate difference, and no fault.");
    return "float-noise";
  }

  std::string SayMisfit(size_t place) {
    const Layer& layer = model_.layers[place];
    const std::vector<DumpFinding>& dumps = rows_[place].dumps;
    const size_t side = std::ranges::find_if(dumps, IsMisfit) - dumps.begin();
    const DumpFinding& finding = dumps[side];
    if (layer.move) {
      Say("In {}, {}: {}.", NameOfSide(side), finding.detail,
          layer.computes ? "qverify knows no other way to rescale them" : "that is a fault");
      return layer.computes ? "unknown" : "fault";
    }
    AddDiagnosis(layer, place, runs_[side], finding, plan_, report_);
    if (finding.arithmetic.fits()) {
      Say("So {} has an arithmetic that no known runtime has. `qverify identify` can write it as a "
          "profile.",
          NameOfSide(side));
      return "unnamed";
    }
    Say("No way of rounding gives those outputs: under {}, {} of {} elements are wrong. That is a "
        "fault of {}.",
        finding.arithmetic.nearest, finding.arithmetic.nearest_wrong,
        finding.arithmetic.nearest_checked, NameOfSide(side));
    return "fault";
  }

  void SayWhatElseFails(size_t place) {
    const auto later = std::span(rows_).subspan(place + 1);
    const auto misfits = std::ranges::count_if(later, HasMisfit);
    if (misfits > 0 && HasMisfit(rows_[place]))
      Say("No profile matches {} of the later layers either.", misfits);
    if (misfits > 0 && !HasMisfit(rows_[place])) {
      const size_t next = place + 1 + (std::ranges::find_if(later, HasMisfit) - later.begin());
      const std::vector<DumpFinding>& dumps = rows_[next].dumps;
      Say("But no profile matches {} of the later layers. The first is {}.", misfits,
          NameText(rows_[next]));
      if (!model_.layers[next].move)
        SayArithmetic(rows_[next], std::ranges::find_if(dumps, IsMisfit) - dumps.begin());
      if (const std::string cause = SayMisfit(next); cause != "unknown") findings_.cause = cause;
    }
    const auto unknown = std::ranges::find(later, Origin::kUnknown, &LayerRow::origin);
    if (unknown != later.end()) {
      const auto count = std::ranges::count(later, Origin::kUnknown, &LayerRow::origin);
      Say("{} of the later layers differ{} and could not be judged, so a fault there would not "
          "show. The first is {}.",
          count, count == 1 ? "s" : "", NameText(*unknown));
    }
    double noise = 0;
    for (const LayerRow& row : std::span(rows_).first(place))
      noise = std::max(noise, IsNoise(row) ? row.difference->largest : 0);
    if (noise > 0 && rows_[place].origin == Origin::kNew)
      Say("Before it, floats differ by at most {:.2g}, which is noise that changed no code.",
          noise);
  }

  void SaySaturation() {
    for (size_t side = 0; side < runs_.size(); ++side) {
      const auto layers = std::ranges::count_if(rows_, [&](const LayerRow& row) {
        return side < row.dumps.size() && row.dumps[side].saturates;
      });
      if (layers == 0) continue;
      Say("In {} of its layers, {} has saturated pairs: on AVX2 without VNNI, products of uint8 "
          "data and int8 weights are added two at a time in 16 bits, which they can overflow. That "
          "is a known loss of accuracy, and no matter of rounding.",
          layers, NameOfSide(side));
      Say("The remedy is to quantize with reduce_range, or with uint8 weights; or in ONNX Runtime, "
          "to set the session option session.x64quantprecision to 1.");
    }
  }

  Model model_;
  const std::vector<DumpedRun>& runs_;
  const ModelPlan& plan_;
  Report& report_;
  ModelFindings& findings_;
  const std::vector<LayerRow>& rows_;
};

// Of one dump: the profiles that fit every layer that it has.
void SayWhatFitsThroughout(size_t side, ModelFindings& findings) {
  std::vector<Identification> all;
  for (const LayerRow& row : findings.layers) {
    if (side < row.dumps.size() && row.dumps[side].arithmetic.observations > 0)
      all.push_back(row.dumps[side].arithmetic);
  }
  if (all.size() < 2) return;
  const std::vector<std::string> common = CommonMatches(all);
  if (common.empty() || std::ranges::count(common, findings.dumps[side].name) > 0) return;
  findings.conclusion.push_back(fmt::format("All {} layers that were judged in {} match {}.",
                                            all.size(), findings.dumps[side].name,
                                            fmt::join(common, ", ")));
}

}  // namespace

bool IsMisfit(const DumpFinding& finding) {
  return finding.status == Status::kDiverges && finding.arithmetic.matches.empty();
}

void AddAnswer(const std::vector<DumpedRun>& runs, const ModelPlan& plan, Report& report) {
  ModelFindings& findings = report.Own<ModelFindings>();
  if (findings.outputs)
    findings.conclusion.insert(findings.conclusion.begin(), OutputsText(*findings.outputs));
  Answer(runs, plan, report).Add();
  for (size_t side = 0; side < runs.size(); ++side) SayWhatFitsThroughout(side, findings);
}

}  // namespace qverify::model
