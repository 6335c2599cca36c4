#include "reports/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/json/node.h"
#include "reports/read.h"

namespace qverify::reports {
namespace {

// A value of a trait with fewer cases may be missed by another seed: by chance, e^-20.
constexpr size_t kFewestCasesOfATrait = 20;

using Counts = std::map<std::string, size_t>;

struct Speed {
  double rate = 0;
  std::map<std::string, double> peers;
};
using Speeds = std::map<std::string, Speed>;

Counts CoverageOf(const Node& report) {
  Counts counts;
  // A campaign's cases depend on its time and its machine.
  if (report.contains("campaign")) {
    for (const Node& target : ListAt(report.at("campaign"), "targets"))
      counts["edges of " + TextAt(target, "name")] = CountAt(target, "edges");
    return counts;
  }
  for (const Node& row : ListAt(report, "results")) {
    const std::string profile = TextAt(row, "profile");
    counts[fmt::format("checked cases of {}{}{}", TextAt(row, "op"),
                       profile.empty() ? "" : " under ", profile)] = CasesAt(row).checked();
  }
  for (const Node& row : ListAt(report, "implementations")) {
    if (ListAt(report, "implementations").size() > 1)
      counts["checked cases on " + TextAt(row, "name")] = CasesAt(row).checked();
  }
  counts["checked inputs"] = CountAt(report, "inputs_checked");
  counts["covered layers"] = ListAt(report, "layers").size();
  if (report.contains("cases")) counts["checked cases"] = CasesAt(report).checked();
  return counts;
}

Counts TraitsOf(const Node& report) {
  Counts counts;
  for (const auto& [op, traits] : MembersAt(report, "coverage")) {
    for (const auto& [trait, values] : traits.items()) {
      for (const auto& [value, cases] : values.items())
        counts[fmt::format("{} where {} is {}", op, trait, value)] = CasesOf(cases).checked();
    }
  }
  return counts;
}

Speeds SpeedsOf(const Node& report) {
  Speeds speeds;
  for (const Node& row : ListAt(report, "benchmarks")) {
    if (!row.contains("rate")) continue;
    Speed& speed = speeds[TextAt(row, "name") + " under " + TextAt(row, "profile")];
    speed = {RealAt(row, "rate")};
    for (const auto& [name, rate] : MembersAt(row, "peers")) speed.peers[name] = rate;
  }
  const auto add = [&](const std::string& name, const Node& timed) {
    if (timed.contains("throughput")) speeds[name] = {RealAt(timed.at("throughput"), "rate")};
  };
  for (const Node& layer : ListAt(report, "layers")) add("layer " + TextAt(layer, "name"), layer);
  for (const Node& comparison : ListAt(report, "comparisons")) {
    for (const Node& side : ListAt(comparison, "implementations"))
      add(TextAt(comparison, "op") + " on " + TextAt(side, "name") + " " +
              TextAt(comparison, "layer"),
          side);
  }
  return speeds;
}

// Machines differ, so a rate is taken relative to the best peer that both runs timed.
std::string LossOfSpeed(const Speed& before, const Speed& now, double kept) {
  std::string yardstick;
  for (const auto& [name, rate] : before.peers) {
    if (now.peers.contains(name) && (yardstick.empty() || rate > before.peers.at(yardstick)))
      yardstick = name;
  }
  const double machine =
      yardstick.empty() ? 1 : now.peers.at(yardstick) / before.peers.at(yardstick);
  const double share = now.rate / before.rate / machine;
  if (share >= kept) return "";
  return fmt::format("{:.0f}% of what it was{}", 100 * share,
                     yardstick.empty() ? "" : ", relative to " + yardstick);
}

std::vector<std::string> LossesOf(const Node& report, const Node& baseline, double kept) {
  std::vector<std::string> losses;
  Counts counts = CoverageOf(report);
  for (const auto& [what, before] : CoverageOf(baseline)) {
    if (static_cast<double>(counts[what]) < kept * static_cast<double>(before))
      losses.push_back(fmt::format("The {} fell from {} to {}.", what, before, counts[what]));
  }
  counts = TraitsOf(report);
  for (const auto& [what, before] : TraitsOf(baseline)) {
    if (before >= kFewestCasesOfATrait && counts[what] == 0)
      losses.push_back(
          fmt::format("No case of {} was checked; the baseline has {}.", what, before));
  }
  const Speeds speeds = SpeedsOf(report);
  for (const auto& [what, before] : SpeedsOf(baseline)) {
    const auto now = speeds.find(what);
    if (now == speeds.end()) {
      // `check` times the kernels only in some runs.
      if (TextAt(report, "command") == "bench")
        losses.push_back(fmt::format("{} is no longer timed.", what));
    } else if (const std::string loss = LossOfSpeed(before, now->second, kept); !loss.empty()) {
      losses.push_back(fmt::format("The speed of {} is {}.", what, loss));
    }
  }
  return losses;
}

}  // namespace

std::vector<std::string> Regressions(std::string_view json, std::string_view baseline_json,
                                     size_t max_loss) {
  const Node report = ReadReport(json);
  const Node baseline = ReadReport(baseline_json);
  return Reading([&] {
    if (TextAt(report, "command") != TextAt(baseline, "command"))
      throw InputError(fmt::format("is a report of {}, not of {}", TextAt(baseline, "command"),
                                   TextAt(report, "command")));
    const bool has_coverage = std::ranges::any_of(
        CoverageOf(baseline), [](const auto& count) { return count.second > 0; });
    if (!has_coverage && SpeedsOf(baseline).empty())
      throw InputError("has neither coverage nor speed to compare with");
    return LossesOf(report, baseline, 1 - static_cast<double>(max_loss) / 100);
  });
}

std::string WithRegressions(std::string_view json, const std::vector<std::string>& regressions) {
  Node report = ReadReport(json);
  report["verdict"] = "fail";
  report["regressions"] = regressions;
  return Dump(report);
}

}  // namespace qverify::reports
