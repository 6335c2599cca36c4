#include "tools/hosts/c_cases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/support/text.h"
#include "tools/hosts/question.h"
#include "tools/plugin/qverify.h"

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

size_t PaddedSize(size_t bytes) { return (bytes + 7) / 8 * 8; }

}  // namespace

void CCases::Add(const Question& question) {
  const Case input(question.input);
  std::vector<std::string> attrs;
  for (const auto& [name, attr] : input.data().attrs) {
    const std::vector<int64_t> ints = PluginInts(attr);
    attrs.push_back(fmt::format("{{{}, {}, {}, {}, {:a}}}", String(name), String(AttrText(attr)),
                                Ints(ints), ints.size(), PluginReal(attr)));
  }
  std::vector<std::string> inputs;
  for (const auto& [name, tensor] : PluginInputs(input, question.derived))
    inputs.push_back(Describe(name, tensor.dtype(), tensor.shape(), "(void*)" + Elements(tensor)));
  const std::vector<std::string> outputs = PlaceOutputs(input);
  const std::string attr_array = Array("qv_attr", sizeof(qv_attr), attrs, 1);
  const std::string input_array = Array("qv_tensor", sizeof(qv_tensor), inputs, 1);
  const std::string output_array = Array("qv_tensor", sizeof(qv_tensor), outputs, 1);
  cases_.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}}", String(question.input.op),
                               String(question.profile), attr_array, input_array, output_array,
                               attrs.size(), inputs.size(), outputs.size()));
  ids_.push_back(question.id);
  flash_bytes_ += sizeof(qv_case) + sizeof(char*) + PaddedSize(question.id.size());
}

std::string CCases::Text(size_t scratch_bytes) const {
  return fmt::format(R"(/* Written by qverify record. Floats are given by their bits. */

#include "cases.h"

#ifndef QV_SCRATCH_BYTES
#define QV_SCRATCH_BYTES {}
#endif

/* Or else a compiler may pad each array to the length of a vector. */
#ifdef __GNUC__
#define CONSTANT static const __attribute__((aligned(8)))
#else
#define CONSTANT static const
#endif

uint64_t qv_arena[QV_SCRATCH_BYTES < 8 ? 1 : QV_SCRATCH_BYTES / 8];
const size_t qv_arena_bytes = sizeof qv_arena;

/* The outputs of one case at a time. */
static uint64_t outputs[{}];

{}
const int32_t qv_case_count = {};

const qv_case qv_cases[] = {{
  {}
}};

const char* const qv_case_ids[] = {{
  {}
}};
)",
                     scratch_bytes, output_words_, arrays_, cases_.size(),
                     fmt::join(cases_, ",\n  "), fmt::join(ids_, ",\n  "));
}

// Defines an array unless an equal one is there, and returns its name. C has no empty one.
std::string CCases::Array(std::string_view type, size_t item_bytes,
                          const std::vector<std::string>& items, size_t on_a_line) {
  if (items.empty()) return "NULL";
  std::string body;
  for (size_t i = 0; i < items.size(); ++i) {
    body += i % on_a_line == 0 && items.size() > on_a_line ? "\n  " : " ";
    body += items[i] + ",";
  }
  const auto [entry, is_new] =
      names_.emplace(std::string(type) + body, fmt::format("a{}", names_.size()));
  if (is_new) {
    arrays_ += fmt::format("CONSTANT {} {}[] = {{{} }};\n", type, entry->second, body);
    flash_bytes_ += PaddedSize(item_bytes * items.size());
  }
  return entry->second;
}

std::string CCases::Ints(const std::vector<int64_t>& values, std::string_view type,
                         size_t item_bytes) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), IntLiteral);
  return Array(type, item_bytes, items, 12);
}

std::string CCases::Elements(const Tensor& tensor) {
  const size_t bytes = Bytes(tensor.dtype());
  const bool is_signed = !IsFloat(tensor.dtype()) && IsSigned(tensor.dtype());
  const std::string type = fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * bytes);
  if (!IsFloat(tensor.dtype())) return Ints(tensor.Ints(), type, bytes);
  std::vector<std::string> items(tensor.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = fmt::format("{:#x}u", tensor.BitsAt(i));
  return Array(type, bytes, items, 8);
}

// A compiler keeps one copy of equal literals.
std::string CCases::String(std::string_view text) {
  if (strings_.emplace(text).second) flash_bytes_ += PaddedSize(text.size() + 1);
  return StringLiteral(text);
}

std::string CCases::Describe(std::string_view name, DType dtype, const Shape& shape,
                             const std::string& data) {
  return fmt::format("{{{}, QV_{}, {}, {}, {}, {}}}", String(name), Uppercase(Name(dtype)),
                     shape.size(), Ints(shape), ElementCount(shape), data);
}

std::vector<std::string> CCases::PlaceOutputs(const Case& input) {
  std::vector<std::string> outputs;
  size_t words = 0;
  for (const OutputSpec& output : input.outputs()) {
    words += kBoardGuardBytes / 8;
    outputs.push_back(
        Describe(output.name, output.dtype, output.shape, fmt::format("outputs + {}", words)));
    words += PaddedSize(ElementCount(output.shape) * Bytes(output.dtype) + kBoardGuardBytes) / 8;
  }
  output_words_ = std::max(output_words_, words);
  return outputs;
}

}  // namespace qverify::hosts
