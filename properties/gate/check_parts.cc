#include "properties/gate/check_parts.h"

#include <algorithm>

#include "core/input_error.h"
#include "core/operator.h"
#include "properties/gate/judged_share.h"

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

// Machines may disagree, and then a failure outweighs any pass.
std::vector<const CheckPart*> PartsThatCount(std::vector<const CheckPart*> parts) {
  const auto has_failed = [](const CheckPart* part) { return part->report.Cases().failed > 0; };
  const bool any_failed = std::ranges::any_of(parts, has_failed);
  for (const CheckPart* part : parts) {
    if (part->is_whole && has_failed(part) == any_failed) return {part};
  }
  std::erase_if(parts, [](const CheckPart* part) { return part->is_whole; });
  return parts;
}

Report PartNumber(size_t number, const std::vector<std::vector<CheckPart>>& shards) {
  std::vector<const CheckPart*> parts(shards.size());
  std::ranges::transform(shards, parts.begin(), [&](const auto& own) { return &own[number]; });
  parts = PartsThatCount(std::move(parts));
  Report sum = parts.front()->report;
  for (size_t i = 1; i < parts.size(); ++i) {
    Report own = parts[i]->report;
    // Every shard makes the same probe.
    if (!std::ranges::equal(own.limits, sum.limits, {}, &LimitRow::refused, &LimitRow::refused))
      throw InputError("the implementation refused different cases in different shards");
    for (size_t row = 0; row < own.limits.size(); ++row)
      sum.limits[row].taken += own.limits[row].taken;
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
  WeighGeneratedCases(total);
  return total;
}

void PutInOrder(Report& report) {
  const auto place = [](const Failure& failure) { return &OperatorNamed(failure.op); };
  std::ranges::stable_sort(report.failures, {}, place);
  std::ranges::stable_sort(report.counterexamples, {},
                           [&](const Counterexample& found) { return place(found.failure); });
  for (std::vector<std::string>* texts : {&report.notes, &report.unjudged}) {
    std::ranges::sort(*texts);
    texts->erase(std::ranges::unique(*texts).begin(), texts->end());
  }
}

}  // namespace qverify
