// What `bounds` returns for one case: facts that hold for every input, and not only its own.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/report/proof.h"

namespace qverify {

enum class Certainty : uint8_t {
  kAttained,  // Its witness reaches it, and no input goes beyond.
  kUpper,     // No input goes beyond. It may be that none reaches it.
  kExact,     // No bound, but a figure of the parameters, such as a mean.
};

struct Bound {
  std::string name;
  std::string unit;
  Certainty certainty = Certainty::kUpper;
  // Both are rounded outward. They are infinite where there is no bound.
  double value = 0;
  std::string text;
  std::string exact;               // As a fraction in lowest terms.
  std::string at;                  // Such as "x = 0.25, entry 3".
  std::string witness;             // Its name.
  std::vector<InputRange> ranges;  // Where it counts inputs.
};

struct Witness {
  std::string name;
  std::string profile;  // As --profile spells it.
  Case input;
  Tensors outputs;  // The reference's.
};

// Decimal integers, since a sum and an int64 bias together may not fit 64 bits.
struct AccumulatorRange {
  std::string min;
  std::string max;
  int bits = 0;  // Of the smallest signed type that holds both.
};

struct ChannelAccumulators {
  struct Phase {
    int64_t row = 0;  // The output's row and column, each modulo its stride.
    int64_t column = 0;
    AccumulatorRange range;
  };

  AccumulatorRange range;
  std::vector<Phase> phases;
  std::string
      witness;  // It has two images for each phase: that of the least, then of the greatest.
};

// A way in which some implementations compute, and whether these weights can break it.
struct Hazard {
  std::string name;
  bool possible = false;
  std::string reason;
};

struct LayerBounds {
  std::string op;
  std::string where;
  std::string profile;
  std::string other_profile;  // Empty unless two are compared.
  std::string skipped;        // Why there are no bounds.

  std::vector<Bound> bounds;
  std::optional<AccumulatorRange> accumulator;
  std::vector<ChannelAccumulators> channels;
  std::vector<Hazard> hazards;
  std::vector<std::string> notes;

  std::vector<Witness> witnesses;
  std::string witness_file;  // Where they were saved, if they were.
};

}  // namespace qverify
