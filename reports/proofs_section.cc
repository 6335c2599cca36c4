#include <algorithm>
#include <span>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostRangesShown = 8;

std::string_view VerdictOf(const Proof& proof) {
  if (proof.failed()) return "FAIL";
  if (!proof.skipped.empty()) return "skipped";
  return proof.HasGaps() ? "incomplete" : "proved";
}

std::string TimeOf(const Proof& proof) {
  if (!proof.seconds || proof.own_seconds.value_or(0) < 0.01) return "";
  return fmt::format("{:.2f} s, {:.2f} times its own", *proof.seconds,
                     *proof.seconds / *proof.own_seconds);
}

void AddRanges(const Proof& proof, bool verbose, Page& page) {
  if (proof.ranges.empty()) return;
  const bool has_outputs = !proof.ranges.front().outputs.empty();
  std::vector<Cells> rows = {{"from x", "to x", "bits", "inputs"}};
  if (has_outputs) rows[0].insert(rows[0].end(), {proof.profile, proof.implementation});
  const size_t shown =
      verbose ? proof.ranges.size() : std::min(proof.ranges.size(), kMostRangesShown);
  int64_t rest = proof.mismatches;
  for (const InputRange& range : std::span(proof.ranges).first(shown)) {
    rows.push_back({range.first, range.last,
                    fmt::format("{:#x} to {:#x}", range.first_bits, range.last_bits),
                    std::to_string(range.count)});
    rows.back().insert(rows.back().end(), range.outputs.begin(), range.outputs.end());
    rest -= range.count;
  }
  page.Gap();
  page.Line("  The mismatches of {}:", proof.implementation);
  page.Table(rows, has_outputs ? ">><>>>" : ">><>", 4);
  if (rest > 0) page.Line("    ... and {} more inputs.", rest);
}

// What all the proofs of one function say is said once.
void AddRemarks(std::span<const Proof> proofs, Page& page) {
  std::vector<std::string> remarks;
  const auto add = [&](const std::string& remark) {
    if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
  };
  for (const Proof& proof : proofs) {
    if (proof.lengths > 0) {
      add(fmt::format("The {} inputs beside a breakpoint also ran in every lane, at {} lengths.",
                      proof.edges, proof.lengths));
    }
    if (proof.undeclared > 0)
      add(fmt::format("{} inputs lie outside the declared subset.", proof.undeclared));
    if (!proof.stopped.empty())
      add(fmt::format("{} stopped: {}", proof.implementation, proof.stopped));
    for (const std::string& note : proof.notes) add(note);
  }
  for (const std::string& remark : remarks) page.Line("  {}", remark);
}

void AddFunction(std::span<const Proof> proofs, bool verbose, Page& page) {
  const Proof& first = proofs.front();
  page.Gap();
  page.Line("{} under {}, {}", first.op, first.profile, first.where);
  page.Line("  Held fixed: {}", first.fixed);
  std::vector<Cells> rows = {
      {"implementation", "verdict", "checked", "mismatches", "undefined", ""}};
  for (const Proof& proof : proofs) {
    rows.push_back({proof.implementation, std::string(VerdictOf(proof)),
                    std::to_string(proof.checked), std::to_string(proof.mismatches),
                    std::to_string(proof.undefined), TimeOf(proof)});
  }
  page.Table(rows, "<<>>><", 2);
  AddRemarks(proofs, page);
  for (const Proof& proof : proofs) AddRanges(proof, verbose, page);
}

}  // namespace

void AddProofs(const Report& report, bool verbose, Page& page) {
  for (auto first = report.proofs.begin(); first != report.proofs.end();) {
    const auto is_other = [&](const Proof& proof) { return proof.subject != first->subject; };
    const auto last = std::find_if(first, report.proofs.end(), is_other);
    AddFunction({first, last}, verbose, page);
    first = last;
  }
}

}  // namespace qverify::reports
