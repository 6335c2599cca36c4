// A suite as C source, which defines what tools/plugin/cases.h declares.

#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/wire.h"

namespace qverify::hosts {

// The sizes are those of a 64-bit target, and so an upper bound for a smaller one.
class CCases {
 public:
  // Of the runner's own code and variables, with some to spare.
  static constexpr size_t kRunnerFlash = 6144;
  static constexpr size_t kRunnerRam = 512;

  // The case must be valid, and its id a JSON string that C spells in the same way.
  void Add(const Question& question);

  size_t flash_bytes() const { return flash_bytes_; }
  // Without the scratch.
  size_t ram_bytes() const { return kRunnerRam + 8 * output_words_; }

  std::string Text(size_t scratch_bytes) const;

 private:
  std::string Array(std::string_view type, size_t item_bytes, const std::vector<std::string>& items,
                    size_t on_a_line);
  std::string Ints(const std::vector<int64_t>& values, std::string_view type = "int64_t",
                   size_t item_bytes = 8);
  std::string Elements(const Tensor& tensor);
  std::string String(std::string_view text);
  std::string Describe(std::string_view name, DType dtype, const Shape& shape,
                       const std::string& data);
  std::vector<std::string> PlaceOutputs(const Case& input);

  std::string arrays_;
  std::map<std::string, std::string> names_;  // Of the arrays, by their types and items.
  std::set<std::string> strings_;
  std::vector<std::string> cases_;
  std::vector<std::string> ids_;
  size_t output_words_ = 1;
  size_t flash_bytes_ = kRunnerFlash;
};

}  // namespace qverify::hosts
