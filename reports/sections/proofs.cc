#include <algorithm>
#include <span>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostRangesShown = 8;

std::string TimeOf(const Node& proof) {
  const double own = RealAt(proof, "own_seconds");
  if (!proof.contains("seconds") || own < 0.01) return "";
  return fmt::format("{:.2f} s, {:.2f} times its own", RealAt(proof, "seconds"),
                     RealAt(proof, "seconds") / own);
}

void AddRanges(const Node& proof, bool verbose, Page& page) {
  const std::span<const Node> ranges = ListAt(proof, "ranges");
  if (ranges.empty()) return;
  std::vector<Cells> rows = {{"from x", "to x", "bits", "inputs"}};
  if (ranges.front().contains("outputs"))
    rows[0].insert(rows[0].end(), {TextAt(proof, "profile"), TextAt(proof, "implementation")});
  size_t rest = CountAt(proof, "mismatches");
  for (const Node& range :
       ranges.first(verbose ? ranges.size() : std::min(ranges.size(), kMostRangesShown))) {
    Cells cells = {
        TextAt(range, "first"), TextAt(range, "last"),
        fmt::format("{:#x} to {:#x}", CountAt(range, "first_bits"), CountAt(range, "last_bits")),
        std::to_string(CountAt(range, "count"))};
    for (const std::string& output : TextsAt(range, "outputs")) cells.push_back(output);
    cells.resize(rows[0].size());
    rows.push_back(cells);
    rest -= CountAt(range, "count");
  }
  page.Gap();
  page.Line("  The mismatches of {}:", TextAt(proof, "implementation"));
  page.Table(rows, std::string(">><>>>", rows[0].size()), 4);
  if (rest > 0) page.Line("    ... and {}.", Plural(rest, "more input"));
}

// What all the proofs of one function say is said once.
void AddRemarks(std::span<const Node> proofs, Page& page) {
  std::vector<std::string> remarks;
  const auto add = [&](const std::string& remark) {
    if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
  };
  for (const Node& proof : proofs) {
    if (CountAt(proof, "lengths") > 0)
      add(fmt::format("The {} beside a breakpoint also ran in every lane, at {}.",
                      Plural(CountAt(proof, "edges"), "input"),
                      Plural(CountAt(proof, "lengths"), "length")));
    if (CountAt(proof, "inputs_undeclared") > 0)
      add(fmt::format("{} outside the declared subset.",
                      Plural(CountAt(proof, "inputs_undeclared"), "input lies", "inputs lie")));
    if (proof.contains("stopped"))
      add(TextAt(proof, "implementation") + " stopped: " + TextAt(proof, "stopped"));
    for (const std::string& note : TextsAt(proof, "notes")) add(note);
  }
  page.Lines(remarks, "  ");
}

void AddFunction(std::span<const Node> proofs, bool verbose, Page& page) {
  const Node& first = proofs.front();
  page.Heading(fmt::format("{} under {}, {}", TextAt(first, "op"), TextAt(first, "profile"),
                           TextAt(first, "where")));
  page.Line("  Held fixed: {}", TextAt(first, "fixed"));
  std::vector<Cells> rows = {
      {"implementation", "verdict", "checked", "mismatches", "undefined", ""}};
  for (const Node& proof : proofs) {
    const auto count = [&](const char* key) { return std::to_string(CountAt(proof, key)); };
    const std::string verdict = TextAt(proof, "verdict");
    rows.push_back({TextAt(proof, "implementation"), verdict == "fail" ? "FAIL" : verdict,
                    count("inputs_checked"), count("mismatches"), count("inputs_undefined"),
                    TimeOf(proof)});
  }
  page.Table(rows, "<<>>><", 2);
  AddRemarks(proofs, page);
  for (const Node& proof : proofs) AddRanges(proof, verbose, page);
}

}  // namespace

void AddProofs(const Node& report, bool verbose, Page& page) {
  const Node::array_t& proofs = ListAt(report, "proofs");
  for (auto first = proofs.begin(); first != proofs.end();) {
    const auto is_other = [&](const Node& proof) {
      return CountAt(proof, "function") != CountAt(*first, "function");
    };
    const auto last = std::find_if(first, proofs.end(), is_other);
    AddFunction({first, last}, verbose, page);
    first = last;
  }
}

}  // namespace qverify::reports
