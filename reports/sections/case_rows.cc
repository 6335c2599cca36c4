// A case as the rows of a table.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/formats/case_file.h"
#include "core/operator.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostValuesShown = 32;

// Such as "[1, 0] (height, width)".
std::string AttrsText(const CaseData& data) {
  std::vector<std::string> shown;
  for (const auto& [name, value] : TellingAttrs(data)) {
    const std::string_view entries = OperatorNamed(data.op).AttrNamed(name).entries;
    shown.push_back(fmt::format("{} {}{}", name, AttrText(value),
                                entries.empty() ? "" : fmt::format(" ({})", entries)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

std::string TensorText(const Tensor& tensor, const Focus& focus) {
  constexpr size_t kValuesBeforeTheFocus = 4;
  const bool is_moved = tensor.size() == focus.elements && focus.index >= kMostValuesShown;
  const size_t first = is_moved ? focus.index - kValuesBeforeTheFocus : 0;
  const size_t end = std::min(tensor.size(), first + kMostValuesShown);
  std::vector<std::string> values;
  if (is_moved) values.push_back(fmt::format("from element {}:", first));
  for (size_t i = first; i < end; ++i) values.push_back(tensor.TextAt(i));
  if (end < tensor.size()) values.emplace_back("...");
  const std::string shape = tensor.rank() == 0 ? "" : ShapeText(tensor.shape());
  return fmt::format("{}{} {}", Name(tensor.dtype()), shape, fmt::join(values, " "));
}

// A report holds its tensors itself. One from elsewhere must not make us show a file of this
// machine.
CaseRecord CaseWith(const Node& in_case_format, const char* key, const Node& value) {
  const Node parts = {{"op", in_case_format.at("op")},
                      {"attrs", in_case_format.at("attrs")},
                      {"inputs", in_case_format.at("inputs")},
                      {key, value}};
  const std::string text = parts.dump();
  if (text.find("\"npy\":") != std::string::npos || text.find("\"raw\":") != std::string::npos)
    throw InputError("a case of a report may not refer to a file");
  return ParseCase(text);
}

Tensors TensorsOf(const Node& in_case_format, const Node& outputs) {
  return CaseWith(in_case_format, "outputs", outputs).outputs.value_or(Tensors());
}

}  // namespace

Focus FirstDifference(const Node& in_case_format, const Node& outputs, const Node& others) {
  const Tensors other = TensorsOf(in_case_format, others);
  for (const auto& [name, tensor] : TensorsOf(in_case_format, outputs)) {
    const auto found = other.find(name);
    if (found == other.end() || found->second.dtype() != tensor.dtype() ||
        found->second.size() != tensor.size())
      continue;
    for (size_t index = 0; index < tensor.size(); ++index) {
      if (!SameElement(tensor, found->second, index)) return {tensor.size(), index};
    }
  }
  return {};
}

std::vector<Cells> InputRows(const Node& in_case_format, const Focus& focus) {
  // Marked as invalid, any case is read as far as it can be.
  const CaseRecord record = CaseWith(in_case_format, "invalid", true);
  if (!record.unchecked) return {{"inputs", record.refusal}};
  const CaseData& data = *record.unchecked;
  std::vector<Cells> rows;
  if (std::string attrs = AttrsText(data); !attrs.empty())
    rows.push_back({"attrs", std::move(attrs)});
  for (const InputSpec& input : OperatorNamed(data.op).inputs) {
    const auto found = data.inputs.find(input.name);
    if (found != data.inputs.end())
      rows.push_back({found->first, TensorText(found->second, focus)});
  }
  return rows;
}

std::vector<std::pair<std::string, std::string>> OutputTexts(const Node& in_case_format,
                                                             const Node& outputs,
                                                             const Focus& focus) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const auto& [name, tensor] : TensorsOf(in_case_format, outputs))
    texts.emplace_back(name, TensorText(tensor, focus));
  return texts;
}

}  // namespace qverify::reports
