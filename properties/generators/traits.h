// What a case is like, in terms that users can name. Traits are the one vocabulary of declared
// subsets, waivers, coverage, learned limits and the triggers of faults.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/guard.h"
#include "core/operator.h"

namespace qverify {

// How a check is to cover a trait that is a size.
struct Dimension {
  int64_t last_threshold = int64_t{1} << 16;
  int cases_past_16_bits = 6;       // Such cases take most of the time.
  std::vector<int64_t> real_sizes;  // Those that real models have.
  // If kernels have a path for each pair of a real size and a type of codes, those types.
  std::vector<std::string_view> types;
};

struct Trait {
  enum class Kind : uint8_t {
    kDrawn,    // A generator draws it directly, and so can be held to one value.
    kOutline,  // It follows from the attributes, types and shapes.
    kValues,   // It follows from the values too.
  };

  std::string_view name;
  Kind kind = Kind::kDrawn;
  std::function<Fact(const Case&)> of;
  std::vector<std::string_view> words;  // What it can be. Empty for a number.
  IntRange span;                        // The numbers that are worth telling apart.
  std::vector<Fact> usual;              // What real kernels most often take, the likeliest first.
  std::string_view family;              // Traits that often go together, such as "strides".
  // A word that few kernels expect. An outside implementation gets it only by declaring this trait.
  std::string_view on_request;
  // Whether an outside implementation likewise gets its small floats only by declaring it.
  bool has_types_on_request = false;
  std::string meaning;  // For a reader of a diagnosis, where the name does not say it.
  std::optional<Dimension> dimension;

  bool is_number() const { return words.empty(); }
};

const std::vector<Trait>& TraitsOf(const Operator& op);

// The operator must have it.
const Trait& TraitNamed(const Operator& op, std::string_view name);

// The value of every trait.
Facts Describe(const Case& input);

// Guards of which exactly one holds for each value: the rows of a table of coverage.
std::vector<Guard> Buckets(const Trait& trait);

// The simple statements about a trait: one value, a lower or an upper bound, an alignment.
std::vector<Guard> Statements(const Trait& trait);

// Wishes for a case like the one that has these traits.
Condition Resembling(const Operator& op, const Facts& traits);

}  // namespace qverify
