#include "tools/survey/truth.h"

#include <algorithm>
#include <array>

#include "core/profile_file/toml_fields.h"
#include "tools/hosts/conditions.h"

namespace qverify::faults {
namespace {

// Of the cases that the true condition rules out.
constexpr double kLeastShareRuledOut = 0.9;

bool IsClaim(const std::string& sentence) {
  return std::ranges::any_of(
      std::array{"With ", "On this case", "The wrong elements are all", "That call", "Call ",
                 "No earlier call", "The failure is intermittent"},
      [&](const char* start) { return sentence.starts_with(start); });
}

void GradeSentence(const std::string& sentence, const Truth& truth, Grade& grade) {
  const auto says = [&](const std::string& words) {
    return !words.empty() && sentence.find(words) != std::string::npos;
  };
  grade.is_useful = grade.is_useful || says(truth.cause);
  if (IsClaim(sentence) && !says(truth.cause) && std::ranges::none_of(truth.also, says))
    grade.false_claims.push_back(sentence);
}

void GradeTrigger(const Trigger& trigger, const Truth& truth, const std::vector<Facts>& cases,
                  Grade& grade) {
  const Alternatives stated = trigger.Expanded();
  double outside = 0;
  double ruled_out = 0;
  for (const Facts& traits : cases) {
    const bool is_met = AnyHolds(stated, traits);
    if (!AnyHolds(truth.when, traits)) {
      ++outside;
      ruled_out += is_met ? 0 : 1;
    } else if (!is_met) {
      return grade.false_claims.push_back(trigger.Text());
    }
  }
  grade.is_useful = grade.is_useful || (outside > 0 && ruled_out >= kLeastShareRuledOut * outside);
}

}  // namespace

Truth TruthOf(const std::string& path, std::string_view fault, const Operator& op) {
  const toml::table document = ParseToml(TomlFileText(path, "list of causes"), path);
  const TomlField root(document, "");
  const std::optional<TomlField> own = root.Find(fault);
  if (!own) root.Fail("lacks " + std::string(fault));
  // A fault of several operators may have a table for each.
  const TomlField table = own->Find(op.name).value_or(*own);
  table.AllowKeys({"when", "cause", "also"});
  Truth truth = {.when = {Condition()}};
  if (const auto when = table.Find("when")) truth.when = hosts::ReadAlternatives(op, *when);
  if (const auto cause = table.Find("cause")) truth.cause = cause->Text();
  if (const auto also = table.Find("also")) {
    for (const TomlField& item : also->Items()) truth.also.push_back(item.Text());
  }
  return truth;
}

Grade GradeOf(const std::vector<Counterexample>& found, const Truth& truth,
              const std::vector<Facts>& cases) {
  Grade grade;
  for (const Counterexample& one : found) {
    for (const std::string& sentence : one.diagnosis) GradeSentence(sentence, truth, grade);
    if (!one.trigger.empty()) GradeTrigger(one.trigger, truth, cases, grade);
  }
  if (found.size() > 1) grade.false_claims.emplace_back("several causes");
  return grade;
}

}  // namespace qverify::faults
