#include <fmt/ranges.h>

#include "core/formats/case_file.h"
#include "reports/json.h"
#include "reports/json/node.h"

namespace qverify::reports {
namespace {

// In the case format, with the reference's outputs.
CaseRecord RecordOf(const Counterexample& counterexample) {
  const std::string diagnosis = fmt::format("{}", fmt::join(counterexample.diagnosis, " "));
  CaseRecord record = {.invalid = counterexample.invalid,
                       .unchecked = counterexample.input,
                       .op = counterexample.failure.op,
                       .name = counterexample.failure.name,
                       .profile = counterexample.failure.profile,
                       .extra = {{"diagnosis", JsonString(diagnosis)},
                                 {"kind", JsonString(Name(counterexample.failure.kind))}}};
  if (!counterexample.invalid) {
    record.source = counterexample.baseline.empty() ? "qverify reference" : counterexample.baseline;
    record.outputs = counterexample.expected;
  }
  for (const EarlierCall& call : counterexample.earlier_calls)
    record.earlier_calls.push_back(
        {.unchecked = call.input, .op = call.input.op, .profile = call.profile});
  if (!counterexample.log.empty()) record.extra["stderr"] = JsonString(counterexample.log);
  if (!counterexample.replay_command.empty())
    record.extra["replay"] = JsonString(counterexample.replay_command);
  return record;
}

}  // namespace

void ListFields(Fields& fields, Failure& failure) {
  fields.Key("where", failure.where)
      .Key("op", failure.op)
      .Key("profile", failure.profile)
      .Key("implementations", failure.implementations)
      .Stored("kind", failure.kind)
      .Shown("kind", Name(failure.kind))
      .Key("reason", failure.reason)
      .KeyIfSet("name", failure.name);
}

void ListFields(Fields& fields, BadExit& exit) {
  fields.Key("implementation", exit.implementation)
      .Key("reason", exit.reason)
      .Stored("log", exit.log)
      .Shown("stderr", exit.log);
}

void ListFields(Fields& fields, MismatchMap& map) {
  fields.Key("output", map.output)
      .Key("rows", map.rows)
      .Key("columns", map.columns)
      .Key("wrong", map.wrong);
}

void ListFields(Fields& fields, NearbyInput& nearby) {
  fields.Key("x", nearby.x).Key("expected", nearby.expected).Key("actual", nearby.actual);
}

void ListFields(Fields& fields, EarlierCall& call) {
  fields.Stored("input", call.input).Stored("profile", call.profile);
}

void ListFields(Fields& fields, Counterexample& found) {
  // It is shown as a case. A float's short text, read as a double and written again, is still that
  // text.
  if (fields.shown != nullptr) {
    *fields.shown = Node::parse(CaseJson(RecordOf(found)));
    fields.Shown("implementations", found.failure.implementations)
        .Shown("where", found.failure.where)
        .Shown("reason", found.failure.reason)
        .Shown("actual", CaseNode(found.input, found.actual)["outputs"]);
  }
  fields.Stored("failure", found.failure)
      .Stored("input", found.input)
      .Stored("earlier_calls", found.earlier_calls)
      .Stored("invalid", found.invalid)
      .Stored("expected", found.expected)
      .Stored("actual", found.actual)
      .Stored("diagnosis", found.diagnosis)
      .Shown("findings", found.diagnosis)
      .KeyIfSet("baseline", found.baseline)
      .KeyIfSet("map", found.map)
      .KeyIfSet("stairs", found.stairs)
      .Key("intermittent", found.intermittent)
      .Stored("trigger", found.trigger.common)
      .Stored("alternatives", found.trigger.alternatives)
      .ShownIfSet("trigger", found.trigger.Text())
      .KeyIfSet("picture", found.picture)
      .KeyIfSet("file", found.file)
      .Stored("log", found.log)
      .Stored("allowance", found.allowance)
      .Stored("replay_command", found.replay_command)
      .Stored("cause", found.cause);
}

// No implementation can be asked about a recorded failure. So its file holds the wrong outputs, and
// fails when it is replayed.
std::string CaseFileJson(const Counterexample& counterexample) {
  CaseRecord record = RecordOf(counterexample);
  if (!counterexample.failure.implementations.empty()) return CaseJson(record);
  record.source = counterexample.failure.where;
  record.extra["expected"] = CaseNode(counterexample.input, record.outputs)["outputs"].dump();
  const bool has_outputs = counterexample.failure.kind == FailureKind::kWrong;
  record.outputs = has_outputs ? std::optional(counterexample.actual) : std::nullopt;
  return CaseJson(record);
}

}  // namespace qverify::reports
