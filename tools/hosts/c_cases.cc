#include "tools/hosts/c_cases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/support/text.h"
#include "tools/hosts/question.h"

namespace qverify::hosts {
namespace {

// QV_GUARD_BYTES of cases.h.
constexpr size_t kBoardGuardBytes = 16;

// Every byte that is not plain is an octal escape, so nothing can end the string or be a trigraph.
std::string StringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

std::string IntLiteral(int64_t value) {
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

class Writer {
 public:
  void Add(const Question& question) {
    const Case input(question.input);
    std::vector<std::string> attrs;
    for (const auto& [name, attr] : input.data().attrs) {
      const std::vector<int64_t> ints = PluginInts(attr);
      attrs.push_back(fmt::format("{{{}, {}, {}, {}, {:a}}}", StringLiteral(name),
                                  StringLiteral(AttrText(attr)), Ints(ints), ints.size(),
                                  PluginReal(attr)));
    }
    std::vector<std::string> inputs;
    for (const auto& [name, tensor] : PluginInputs(input, question.derived)) {
      inputs.push_back(
          Describe(name, tensor.dtype(), tensor.shape(), "(void*)" + Elements(tensor)));
    }
    const std::vector<std::string> outputs = PlaceOutputs(input);
    const std::string attr_array = Array("qv_attr", attrs, 1);
    const std::string input_array = Array("qv_tensor", inputs, 1);
    const std::string output_array = Array("qv_tensor", outputs, 1);
    cases_.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}}",
                                 StringLiteral(question.input.op), StringLiteral(question.profile),
                                 attr_array, input_array, output_array, attrs.size(), inputs.size(),
                                 outputs.size()));
    ids_.push_back(question.id);
  }

  std::string Finish() && {
    return fmt::format(R"(/* Written by qverify record. Floats are given by their bits. */

#include "cases.h"

/* The outputs of one case at a time. */
static uint64_t scratch[{}];

{}
const int32_t qv_case_count = {};

const qv_case qv_cases[] = {{
  {}
}};

const char* const qv_case_ids[] = {{
  {}
}};
)",
                       scratch_words_, arrays_, cases_.size(), fmt::join(cases_, ",\n  "),
                       fmt::join(ids_, ",\n  "));
  }

 private:
  // Defines an array, and returns its name. C has no empty one.
  std::string Array(std::string_view type, const std::vector<std::string>& items,
                    size_t on_a_line) {
    if (items.empty()) return "NULL";
    const std::string name = fmt::format("a{}", array_count_++);
    arrays_ += fmt::format("static const {} {}[] = {{", type, name);
    for (size_t i = 0; i < items.size(); ++i) {
      arrays_ += i % on_a_line == 0 && items.size() > on_a_line ? "\n  " : " ";
      arrays_ += items[i] + ",";
    }
    arrays_ += " };\n";
    return name;
  }

  std::string Ints(const std::vector<int64_t>& values, std::string_view type = "int64_t") {
    std::vector<std::string> items(values.size());
    std::ranges::transform(values, items.begin(), IntLiteral);
    return Array(type, items, 12);
  }

  std::string Elements(const Tensor& tensor) {
    const bool is_signed = !IsFloat(tensor.dtype()) && IsSigned(tensor.dtype());
    const std::string type =
        fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * Bytes(tensor.dtype()));
    if (!IsFloat(tensor.dtype())) return Ints(tensor.Ints(), type);
    std::vector<std::string> items(tensor.size());
    for (size_t i = 0; i < items.size(); ++i) items[i] = fmt::format("{:#x}u", tensor.BitsAt(i));
    return Array(type, items, 8);
  }

  std::string Describe(std::string_view name, DType dtype, const Shape& shape,
                       const std::string& data) {
    return fmt::format("{{{}, QV_{}, {}, {}, {}, {}}}", StringLiteral(name), Uppercase(Name(dtype)),
                       shape.size(), Ints(shape), ElementCount(shape), data);
  }

  std::vector<std::string> PlaceOutputs(const Case& input) {
    std::vector<std::string> outputs;
    size_t words = 0;
    for (const OutputSpec& output : input.outputs()) {
      outputs.push_back(
          Describe(output.name, output.dtype, output.shape, fmt::format("scratch + {}", words)));
      words += (ElementCount(output.shape) * Bytes(output.dtype) + kBoardGuardBytes + 7) / 8;
    }
    scratch_words_ = std::max(scratch_words_, words);
    return outputs;
  }

  std::string arrays_;
  size_t array_count_ = 0;
  size_t scratch_words_ = 1;
  std::vector<std::string> cases_;
  std::vector<std::string> ids_;
};

}  // namespace

std::string CasesAsC(const std::vector<Question>& questions) {
  Writer writer;
  for (const Question& question : questions) writer.Add(question);
  return std::move(writer).Finish();
}

}  // namespace qverify::hosts
