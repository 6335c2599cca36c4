#include "reference/breakpoints/staircase.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include "reference/breakpoints/bisection.h"
#include "reference/breakpoints/integer_oracle.h"
#include "reference/breakpoints/pointwise.h"

namespace qverify::reference {
namespace {

constexpr int64_t kMostListedSteps = 1 << 16;
constexpr int64_t kOracleSamples = 256;  // In each dense stair.

// An integer x less its zero point is cut at 0, as a float is.
std::vector<int64_t> CutsOf(const ScalarFunction& function) {
  const Domain domain = function.domain();
  if (IsFloat(domain.dtype())) return domain.KindBoundaries();
  const int64_t zero = function.ZeroPosition();
  return {0, zero, zero + 1, domain.size()};
}

// The oracle repeats the reference's arithmetic, so it is tried against that before each use.
void CheckOracle(const IntegerOracle& oracle, const Stair& stair, Pointwise& reference) {
  for (int64_t sample = 0; sample <= kOracleSamples; ++sample) {
    const int64_t position = stair.begin + (stair.size() - 1) * sample / kOracleSamples;
    const std::optional<uint64_t> bits = oracle.At(position);
    if (!bits || *bits == reference.At(position).bits) continue;
    throw std::logic_error("the integer oracle disagrees with the reference; please report this");
  }
}

// Appends the inputs of `stretch` for which the outputs differ, found one by one.
void CompareDense(const Staircase& a, const Staircase& b, Stretch stretch,
                  std::vector<Stretch>& differences) {
  constexpr int64_t kBatch = 4096;
  std::vector<uint64_t> first(kBatch);
  std::vector<uint64_t> second(kBatch);
  for (int64_t begin = stretch.begin; begin < stretch.end; begin += kBatch) {
    const Stretch batch = stretch.Within({begin, begin + kBatch});
    a.Compute(batch, first);
    b.Compute(batch, second);
    for (int64_t i = 0; i < batch.size(); ++i) {
      if (first[i] != second[i]) Append({begin + i, begin + i + 1}, differences);
    }
  }
}

}  // namespace

std::variant<Staircase, Unsupported> Staircase::Of(const ScalarFunction& function,
                                                   const Arithmetic& arithmetic) {
  const Domain domain = function.domain();
  const int most_bits = std::holds_alternative<DequantizeArithmetic>(arithmetic) ? 16 : 32;
  if (Bits(domain.dtype()) > most_bits) {
    return Unsupported{
        fmt::format("the inputs of {} can be listed only up to {} bits", function.op(), most_bits)};
  }
  Pointwise reference(function, arithmetic);
  const std::string_view refusal = reference.evaluator().Refusal();
  if (!refusal.empty()) return Unsupported{std::string(refusal)};

  const std::vector<int64_t> cuts = CutsOf(function);
  const auto read = [&](int64_t position) { return reference.At(position); };
  const bool is_coarse = Bits(domain.dtype()) == 32 && reference.most_steps() > kMostListedSteps;
  Staircase staircase(function, arithmetic);
  staircase.stairs_ = is_coarse ? BisectCoarsely(cuts, read) : Bisect(cuts, read);
  for (const Stair& stair : staircase.stairs_) {
    if (!stair.dense) continue;
    if (!staircase.oracle_) staircase.oracle_ = MakeIntegerOracle(reference, arithmetic);
    CheckOracle(*staircase.oracle_, stair, reference);
  }
  return staircase;
}

std::span<const Stair> Staircase::StairsIn(Stretch stretch) const {
  if (stretch.empty()) return {};
  return {std::ranges::upper_bound(stairs_, stretch.begin, {}, &Stair::end),
          std::ranges::lower_bound(stairs_, stretch.end, {}, &Stair::begin)};
}

void Staircase::Compute(Stretch stretch, std::span<uint64_t> bits) const {
  for (const Stair& stair : StairsIn(stretch)) {
    const Stretch part = stair.Within(stretch);
    const std::span<uint64_t> own = bits.subspan(part.begin - stretch.begin, part.size());
    if (stair.dense) {
      ComputeDense(part, own);
    } else {
      std::ranges::fill(own, stair.reading.bits);
    }
  }
}

void Staircase::ComputeDense(Stretch stretch, std::span<uint64_t> bits) const {
  std::optional<Pointwise> reference;
  for (int64_t position = stretch.begin; position < stretch.end; ++position) {
    const std::optional<uint64_t> quick = oracle_->At(position);
    if (!quick && !reference) reference.emplace(function_, arithmetic_);
    bits[position - stretch.begin] = quick ? *quick : reference->At(position).bits;
  }
}

uint64_t Staircase::BitsAt(int64_t position) const {
  uint64_t bits = 0;
  Compute({position, position + 1}, {&bits, 1});
  return bits;
}

std::vector<Stretch> Differences(const Staircase& a, const Staircase& b, Stretch within) {
  std::vector<Stretch> differences;
  if (&a == &b) return differences;
  ForEachOverlap(a, b, within, [&](Stretch part, const Stair& first, const Stair& second) {
    if (!first.reading.defined() || !second.reading.defined()) return;
    if (first.dense || second.dense) return CompareDense(a, b, part, differences);
    if (first.reading.bits != second.reading.bits) Append(part, differences);
  });
  return differences;
}

}  // namespace qverify::reference
