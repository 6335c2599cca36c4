#include "properties/proof/call.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/numbers/float_bits.h"
#include "core/support/timing.h"
#include "properties/proof/plain_repeater.h"
#include "properties/proof/spread_repeater.h"

namespace qverify::proof {
namespace {

// Before a run, y is made to differ from what is expected, so that an unwritten element is wrong.
// This turns the reference's NaN into a number too.
constexpr std::byte kPoison{0x55};

// to[i] = first + i * step. It is on the path of every sweep, and must keep up with the kernels.
#if defined(__x86_64__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void CountInWords(uint32_t first, uint32_t step, int64_t count, std::byte* to) {
  constexpr int64_t kBlock = 64;
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    for (uint32_t k = 0; k < kBlock; ++k) {
      const uint32_t word = first + k * step;
      std::memcpy(to + (i + k) * sizeof(word), &word, sizeof(word));
    }
    first += kBlock * step;
  }
  for (; i < count; ++i, first += step) std::memcpy(to + i * sizeof(first), &first, sizeof(first));
}

// Fills the rest of `bytes` with copies of the element before `done`.
void RepeatLast(std::span<std::byte> bytes, size_t done, size_t width) {
  for (const size_t start = done - width; done < bytes.size();) {
    const size_t size = std::min(done - start, bytes.size() - done);
    std::memcpy(&bytes[done], &bytes[start], size);
    done += size;
  }
}

void FillInputs(const Domain& domain, Stretch stretch, std::span<std::byte> x) {
  const size_t width = Bytes(domain.dtype());
  const uint32_t first = domain.BitsAt(stretch.begin);
  const uint32_t step = stretch.size() > 1 ? domain.BitsAt(stretch.begin + 1) - first : 0;
  if (width == sizeof(uint32_t)) {
    CountInWords(first, step, stretch.size(), x.data());
  } else {
    for (int64_t i = 0; i < stretch.size(); ++i) {
      const auto bits = static_cast<uint32_t>(first + i * step);
      std::memcpy(&x[i * width], &bits, width);
    }
  }
  RepeatLast(x, stretch.size() * width, width);
}

// The first element is `bits`, and each is the same as the next.
bool AreAll(std::span<const std::byte> y, uint64_t bits, size_t width) {
  return std::memcmp(y.data(), &bits, width) == 0 &&
         std::memcmp(y.data(), y.data() + width, y.size() - width) == 0;
}

template <class Word>
void Narrow(std::span<const uint64_t> bits, std::byte* to) {
  for (size_t i = 0; i < bits.size(); ++i)
    std::memcpy(to + i * sizeof(Word), &bits[i], sizeof(Word));
}

bool IsNan(DType dtype, const std::byte* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, Bytes(dtype));
  return IsFloat(dtype) && std::isnan(DecodeFloat(dtype, bits));
}

}  // namespace

Call::Call(const Implementation& implementation, const ScalarFunction& function,
           const Profile& profile, int64_t length, Allowance allowance)
    : domain_(function.domain()), length_(length), allowance_(std::move(allowance)), bits_(length) {
  const Case input = function.CaseOf(length, 0);
  output_ = function.OutputOf(input).dtype;
  repeater_ = RepeaterOf(implementation, input, profile);
  if (input.scales_blocks())
    repeater_ = SpreadOverBlocks(std::move(repeater_), input, function, length);
}

std::optional<Reply> Call::Check(Stretch stretch, Wrong& wrong) {
  FillInputs(domain_, stretch, repeater_->x());
  const std::span<std::byte> y = repeater_->y(0);
  const std::optional<uint64_t> constant = ConstantOutput(stretch);
  if (constant) {
    std::ranges::fill(y, static_cast<std::byte>(*constant) ^ kPoison);
    if (std::optional<Reply> reply = Run()) return reply;
    if (AreAll(y, *constant, Bytes(output_))) return std::nullopt;
  }

  const bool has_defect = allowance_.corrected != allowance_.as_framework;
  Spell(allowance_.corrected, stretch, expected_[0]);
  if (has_defect) Spell(allowance_.as_framework, stretch, expected_[1]);
  if (!constant) {
    std::ranges::transform(expected_[0], y.begin(), [](std::byte byte) { return byte ^ kPoison; });
    if (std::optional<Reply> reply = Run()) return reply;
  }
  Compare(expected_[0], stretch, wrong[0]);
  Compare(expected_[has_defect ? 1 : 0], stretch, wrong[1]);
  return std::nullopt;
}

// Nearly every call of a sweep lies within one stair.
std::optional<uint64_t> Call::ConstantOutput(Stretch stretch) const {
  std::optional<uint64_t> bits;
  const Staircase* seen = nullptr;
  for (const Staircase* staircase : {allowance_.corrected.body, allowance_.corrected.tail,
                                     allowance_.as_framework.body, allowance_.as_framework.tail}) {
    if (std::exchange(seen, staircase) == staircase) continue;
    const std::span<const reference::Stair> stairs = staircase->StairsIn(stretch);
    if (stairs.size() > 1 || stairs.front().dense) return std::nullopt;
    if (bits && *bits != stairs.front().reading.bits) return std::nullopt;
    bits = stairs.front().reading.bits;
  }
  return bits;
}

void Call::Spell(const Outputs& outputs, Stretch stretch, std::vector<std::byte>& bytes) {
  for (const Stretch part :
       {Stretch{0, outputs.body_length}, Stretch{outputs.body_length, length_}}) {
    if (part.empty()) continue;
    const Staircase& staircase = outputs.At(part.begin);
    const Stretch distinct = part.Within({0, stretch.size()});
    if (!distinct.empty()) {
      staircase.Compute({stretch.begin + distinct.begin, stretch.begin + distinct.end},
                        std::span(bits_).subspan(distinct.begin));
    }
    const Stretch repeats = part.Within({stretch.size(), length_});
    if (repeats.empty()) continue;
    std::fill_n(bits_.begin() + repeats.begin, repeats.size(), staircase.BitsAt(stretch.last()));
  }
  bytes.resize(bits_.size() * Bytes(output_));
  if (Bytes(output_) == 1) return Narrow<uint8_t>(bits_, bytes.data());
  if (Bytes(output_) == 2) return Narrow<uint16_t>(bits_, bytes.data());
  if (Bytes(output_) == 4) return Narrow<uint32_t>(bits_, bytes.data());
  Narrow<uint64_t>(bits_, bytes.data());
}

void Call::Compare(const std::vector<std::byte>& expected, Stretch stretch,
                   std::vector<Stretch>& wrong) {
  const std::byte* const y = repeater_->y(0).data();
  if (std::memcmp(y, expected.data(), expected.size()) == 0) return;
  const size_t width = Bytes(output_);
  std::vector<Stretch> found;
  for (int64_t i = 0; i < length_; ++i) {
    const std::byte* const got = y + i * width;
    const std::byte* const want = &expected[i * width];
    if (*got == *want && (width == 1 || std::memcmp(got, want, width) == 0)) continue;
    if (IsFloat(output_) && IsNan(output_, want) && IsNan(output_, got)) continue;
    const int64_t position = std::min(stretch.begin + i, stretch.last());
    Append({position, position + 1}, found);
  }
  wrong.insert(wrong.end(), found.begin(), found.end());
}

std::optional<Reply> Call::Run() {
  const Stopwatch watch;
  std::optional<Reply> reply = repeater_->Run();
  own_seconds_ += watch.seconds();
  return reply;
}

}  // namespace qverify::proof
