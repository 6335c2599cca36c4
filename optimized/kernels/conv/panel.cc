#include "optimized/kernels/conv/panel.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

namespace qverify::kernels::internal::conv {
namespace {

// A difference of 16-bit values has up to three signed digits of base 256.
constexpr int kDigits = 3;

// A weight that is too large for one step is applied in several. Each of these takes the part for
// the next step out of `weight`, and returns it.
int32_t TakeMost(int32_t& weight, IntRange range) {
  const auto most = static_cast<int32_t>(std::clamp<int64_t>(weight, range.min, range.max));
  weight -= most;
  return most;
}

int32_t TakeDigit(int32_t& weight, IntRange /*range*/) {
  const auto digit = static_cast<int8_t>(weight);
  weight = (weight - digit) / 256;
  return digit;
}

// Term is the type of a packed weight.
template <class Term>
class Packer {
 public:
  Packer(const Setup& setup, const PanelSpec& spec, Panel& panel)
      : setup_(setup), spec_(spec), panel_(panel), step_terms_(panel.step_bytes / sizeof(Term)) {
    Spread();
  }

  void Pack() {
    const auto is_large = [](int32_t weight) { return std::abs(weight) > kLargestRepeatedWeight; };
    panel_.weights.reserve(words_.size() * panel_.step_bytes);
    if (setup_.has_wide_sums() && std::ranges::any_of(weights_, is_large)) {
      PackDigits();
    } else {
      PackByRepeating();
    }
  }

 private:
  static constexpr size_t kTerms = kWordBytes / sizeof(Term);

  void Spread() {
    std::vector<Interval> intervals;
    intervals.reserve(spec_.runs.size());
    for (const Run& run : spec_.runs) {
      intervals.push_back({run.first_term, run.first_term + std::ssize(run.weights)});
    }
    words_ = CoverWithWords(intervals, setup_.words, spec_.use);
    weights_.resize(words_.size() * step_terms_);
    for (const Run& run : spec_.runs) {
      // The words that cover a run follow one another without a gap.
      const auto first_word = std::ranges::upper_bound(words_, run.first_term) - 1;
      int32_t* const output = &weights_[(first_word - words_.begin()) * step_terms_ +
                                        LaneOf(setup_, spec_.use, run.output) * kTerms];
      auto term = static_cast<size_t>(run.first_term - *first_word);
      for (const int32_t weight : run.weights) {
        output[term / kTerms * step_terms_ + term % kTerms] = weight;
        ++term;
      }
    }
  }

  void PackByRepeating() {
    BeginPass(0);
    for (size_t word = 0; word < words_.size();) {
      if (!AppendStep<TakeMost>(word)) ++word;
    }
  }

  void PackDigits() {
    for (int digit = 0; digit < kDigits; ++digit) {
      BeginPass(8 * digit);
      for (size_t word = 0; word < words_.size(); ++word) AppendStep<TakeDigit>(word);
      if (panel_.passes.back().steps == 0) panel_.passes.pop_back();
    }
  }

  void BeginPass(int shift) {
    panel_.passes.push_back({panel_.offsets.size() / panel_.step_offsets, 0, shift});
  }

  // Under wide sums no packed weight is beyond kLargestRepeatedWeight, so this many fit int32.
  size_t MostSteps() const {
    const int64_t largest_data = setup_.input_bytes == 1 ? 255 : 32768;
    const int64_t largest_step = int64_t{kTerms} * largest_data * kLargestRepeatedWeight;
    return static_cast<size_t>(std::numeric_limits<int32_t>::max() / largest_step);
  }

  // Appends a step with a part of each weight of one word. Says false, and appends nothing, if all
  // those parts are 0.
  template <int32_t (*kTake)(int32_t&, IntRange)>
  bool AppendStep(size_t word) {
    const IntRange range =
        sizeof(Term) == 1 ? setup_.microkernels.quad_weights : RangeOf(DType::kInt16);
    parts_.resize(step_terms_);
    std::ranges::transform(
        std::span(weights_).subspan(word * step_terms_, step_terms_), parts_.begin(),
        [range](int32_t& weight) { return static_cast<Term>(kTake(weight, range)); });
    if (std::ranges::all_of(parts_, [](Term part) { return part == 0; })) return false;
    const Panel::Pass pass = panel_.passes.back();
    if (setup_.has_wide_sums() && pass.steps == MostSteps()) BeginPass(pass.shift);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(parts_));
    panel_.weights.insert(panel_.weights.end(), bytes.begin(), bytes.end());
    for (size_t term = 0; term < panel_.step_offsets; ++term)
      panel_.offsets.push_back(
          static_cast<size_t>(spec_.locate(words_[word] + static_cast<int64_t>(term))));
    ++panel_.passes.back().steps;
    return true;
  }

  const Setup& setup_;
  const PanelSpec& spec_;
  Panel& panel_;
  size_t step_terms_;
  std::vector<int64_t> words_;    // Their first terms.
  std::vector<int32_t> weights_;  // What is left to pack: [word][output][term].
  std::vector<Term> parts_;
};

// sum((x - z) * w) = sum(x * w) - z * sum(w). That holds at the borders too, where x is z.
void SetStart(const Setup& setup, const Epilogue& epilogue, const PanelSpec& spec, Panel& panel) {
  const auto lanes = static_cast<size_t>(spec.filters * setup.lanes());
  std::vector<int64_t> weight_sums(lanes);
  for (const Run& run : spec.runs) {
    int64_t& sum = weight_sums[static_cast<size_t>(run.output)];
    sum = std::accumulate(run.weights.begin(), run.weights.end(), sum);
  }
  const size_t output_lanes = spec.use == LaneUse::kPixels ? setup.lanes() : 1;
  panel.start.resize(lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    const int64_t start = -setup.staged_zero_point * weight_sums[lane / output_lanes];
    if (setup.has_wide_sums()) {
      panel.wide_start.push_back(start);
    } else {
      const auto output = static_cast<int64_t>(lane);
      const auto bias =
          static_cast<int32_t>(epilogue.bias[panel.slot + SlotOf(setup, spec.use, output)]);
      panel.start[LaneOf(setup, spec.use, output)] = static_cast<int32_t>(start + bias);
    }
  }
}

}  // namespace

int64_t LaneOf(const Setup& setup, LaneUse use, int64_t output) {
  if (use != LaneUse::kDepthwise) return output;
  const int64_t run = setup.microkernels.interleaved_run;
  const int64_t filters = TermsOf(setup.words);
  const int64_t own = output % (filters * setup.lanes());
  return output - own + own / run % filters * setup.lanes() + own / (filters * run) * run +
         own % run;
}

Panel Pack(const Setup& setup, const Epilogue& epilogue, const PanelSpec& spec) {
  const auto filters = static_cast<size_t>(spec.filters);
  const int64_t filter_words = spec.use == LaneUse::kPixels ? 1 : setup.lanes();
  Panel panel = {.multiply = setup.microkernels.choose(setup.words, spec.use, filters),
                 .place = setup.PlacerFor(setup.words, spec.use, spec.filters),
                 .filters = filters,
                 .slot = static_cast<size_t>(spec.slot),
                 .step_bytes = static_cast<size_t>(spec.filters * filter_words * kWordBytes),
                 .step_offsets = static_cast<size_t>(
                     spec.use == LaneUse::kDepthwise ? TermsOf(setup.words) : 1)};
  if (setup.words == Words::kQuads) {
    Packer<int8_t>(setup, spec, panel).Pack();
  } else {
    Packer<int16_t>(setup, spec, panel).Pack();
  }
  SetStart(setup, epilogue, spec, panel);
  return panel;
}

std::vector<int64_t> CoverWithWords(std::vector<Interval>& intervals, Words words, LaneUse use) {
  const int64_t terms = TermsOf(words);
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<int64_t> first_terms;
  int64_t covered = std::numeric_limits<int64_t>::min();
  for (const auto& [begin, end] : intervals) {
    const int64_t first = use == LaneUse::kPixels ? begin - begin % terms : begin;
    for (covered = std::max(covered, first); covered < end; covered += terms) {
      first_terms.push_back(covered);
    }
  }
  return first_terms;
}

}  // namespace qverify::kernels::internal::conv
