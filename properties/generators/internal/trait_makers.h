// The traits that operators share, and the means to make others.

#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/operator.h"
#include "properties/generators/traits.h"

namespace qverify::generators {

using Traits = std::vector<Trait>;
using WordList = std::vector<std::string_view>;

void Append(Traits& traits, const Traits& more);

WordList FloatTypes();
WordList CodeTypes(int most_bits = 64);

// One of the case's own facts, which is drawn.
Trait FactTrait(std::string_view name, WordList words, std::vector<Fact> usual);

// `of` may return any text that equals one of the words.
Trait WordTrait(std::string_view name, Trait::Kind kind, WordList words, std::vector<Fact> usual,
                std::function<std::string_view(const Case&)> of);

Trait FlagTrait(std::string_view name, Trait::Kind kind, std::function<bool(const Case&)> of);

Trait NumberTrait(std::string_view name, Trait::Kind kind, IntRange span, std::vector<Fact> usual,
                  std::function<int64_t(const Case&)> of);

Trait InFamily(std::string_view family, Trait trait);
Trait AsDimension(Dimension dimension, Trait trait);
Trait Meaning(std::string meaning, Trait trait);

// The type of an input, or "none".
Trait TypeTrait(std::string_view name, std::string_view input, WordList types,
                std::vector<Fact> usual);

// The type of the zero point `input`, and the flag `has`: whether any of it is not 0.
Traits ZeroPointTraits(std::string_view input, std::string_view has, WordList types = CodeTypes());

// "clamp": how qmin and qmax narrow the range that `whole` gives.
Trait ClampTrait(std::function<IntRange(const Case&)> whole);
Trait OutputClampTrait();

// "elements" of the first output, and "bytes" of all inputs and outputs.
Traits SizeTraits();
// "rank", "last_extent" and "rows" of the first output.
Traits RowTraits();

// The size and shape of the output, and how parameters lie along it.
Traits ShapeTraits(WordList granularities);

// "scale_type", and "scales": the most unusual value among them.
Traits ScaleTraits(const Operator& op);

// "data": the most unusual value of the real inputs.
Trait DataTrait(WordList inputs);

// "range": the most unusual of the ranges from a lower to an upper bound.
Trait RangeTrait();

// "mixed_parameters": a scale is a scalar and its zero point is not, or the other way round.
Trait MixedParametersTrait();

}  // namespace qverify::generators
