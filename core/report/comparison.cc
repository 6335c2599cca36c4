#include "core/report/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace qverify {
namespace {

// The least magnitude of each bar of a histogram.
constexpr std::array<int64_t, 7> kBars = {1, 2, 3, 4, 5, 17, 257};

// The values of a type in their order, one apart. -0 lies just below +0.
int64_t Rank(const Tensor& tensor, size_t index) {
  if (!IsFloat(tensor.dtype()) || !IsSigned(tensor.dtype())) return tensor.IntAt(index);
  const uint64_t sign = uint64_t{1} << (Bits(tensor.dtype()) - 1);
  const uint64_t bits = tensor.BitsAt(index);
  return bits < sign ? static_cast<int64_t>(bits) : -1 - static_cast<int64_t>(bits - sign);
}

// Of at most the largest bar in size.
int64_t DifferenceAt(const Tensor& first, const Tensor& second, size_t index) {
  if (std::isnan(first.FloatAt(index)) || std::isnan(second.FloatAt(index))) return Histogram::kNan;
  const int64_t from = Rank(first, index);
  const int64_t to = Rank(second, index);
  const uint64_t distance =
      static_cast<uint64_t>(std::max(from, to)) - static_cast<uint64_t>(std::min(from, to));
  const auto within = static_cast<int64_t>(std::min<uint64_t>(distance, kBars.back()));
  return to < from ? -within : within;
}

}  // namespace

void Histogram::Add(const Tensor& first, const Tensor& second) {
  elements += first.size();
  if (first == second) return;
  for (size_t index = 0; index < first.size(); ++index) {
    if (!SameElement(first, second, index)) AddDifference(DifferenceAt(first, second, index));
  }
}

void Histogram::AddDifference(int64_t difference) {
  const int64_t bar =
      difference == kNan ? kNan : *(std::ranges::upper_bound(kBars, std::abs(difference)) - 1);
  ++histogram[difference < 0 ? -bar : bar];
}

Histogram& Histogram::operator+=(const Histogram& other) {
  elements += other.elements;
  for (const auto& [key, count] : other.histogram) histogram[key] += count;
  return *this;
}

size_t Histogram::differing() const {
  size_t total = 0;
  for (const auto& bar : histogram) total += bar.second;
  return total;
}

std::string DifferenceText(int64_t key) {
  if (key == Histogram::kNan) return "nan";
  const auto* next = std::ranges::upper_bound(kBars, std::abs(key));
  if (next == kBars.end()) return fmt::format("{:+} or beyond", key);
  const int64_t last = key < 0 ? 1 - *next : *next - 1;
  return last == key ? fmt::format("{:+}", key) : fmt::format("{:+} to {:+}", key, last);
}

RealError& RealError::operator+=(const RealError& other) {
  worst = std::max(worst, other.worst);
  sum += other.sum;
  elements += other.elements;
  return *this;
}

}  // namespace qverify
