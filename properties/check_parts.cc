#include "properties/check_parts.h"

#include <algorithm>

#include "core/input_error.h"
#include "core/operator.h"

namespace qverify {
namespace {

// Report::Add() would list the implementations and the requirements again.
void AddOfSameSubject(Report part, Report& total) {
  if (part.implementations.size() != total.implementations.size() ||
      part.requirements.size() != total.requirements.size()) {
    throw InputError("the shards are of different implementations or requirements");
  }
  for (size_t i = 0; i < part.implementations.size(); ++i)
    total.implementations[i].cases += part.implementations[i].cases;
  for (size_t i = 0; i < part.requirements.size(); ++i)
    total.requirements[i].checked += part.requirements[i].checked;
  part.implementations.clear();
  part.requirements.clear();
  total.Add(part);
}

Report PartNumber(size_t part, const std::vector<std::vector<CheckPart>>& shards) {
  for (const std::vector<CheckPart>& parts : shards) {
    if (parts[part].is_whole) return parts[part].report;
  }
  Report sum = shards.front()[part].report;
  for (size_t shard = 1; shard < shards.size(); ++shard) {
    Report own = shards[shard][part].report;
    // Every shard makes the same probe.
    if (!std::ranges::equal(own.limits, sum.limits, {}, &LimitRow::refused, &LimitRow::refused))
      throw InputError("the implementation refused different cases in different shards");
    own.limits.clear();
    AddOfSameSubject(std::move(own), sum);
  }
  return sum;
}

}  // namespace

Report JoinParts(const std::vector<std::vector<CheckPart>>& shards) {
  const bool has_gaps = std::ranges::any_of(shards, [&](const std::vector<CheckPart>& parts) {
    return parts.empty() ||
           !std::ranges::equal(parts, shards[0], {}, &CheckPart::op, &CheckPart::op);
  });
  if (has_gaps) throw InputError("the shards ran different operators");
  Report total = PartNumber(0, shards);
  for (size_t part = 1; part < shards.front().size(); ++part)
    AddOfSameSubject(PartNumber(part, shards), total);
  PutInOrder(total);
  return total;
}

void PutInOrder(Report& report) {
  const auto place = [](const Failure& failure) { return &OperatorNamed(failure.op); };
  std::ranges::stable_sort(report.failures, {}, place);
  std::ranges::stable_sort(report.counterexamples, {},
                           [&](const Counterexample& found) { return place(found.failure); });
  std::ranges::sort(report.notes);
  report.notes.erase(std::ranges::unique(report.notes).begin(), report.notes.end());
}

}  // namespace qverify
