#include "optimized/kernels/conv/strip.h"

#include <algorithm>
#include <array>

namespace qverify::kernels::internal::conv {

StripRunner::StripRunner(const Setup& setup, const Epilogue& epilogue, Scratch& scratch)
    : setup_(setup),
      epilogue_(epilogue),
      lanes_(static_cast<size_t>(setup.lanes())),
      pitch_(static_cast<size_t>(MostStripBlocks(setup)) * lanes_) {
  const auto sums = static_cast<int64_t>(kMaxFilters * pitch_ + kMaxLanes);
  sums_ = scratch.Take<int32_t>(sums);
  totals_ = scratch.Take<int64_t>(setup.has_wide_sums() ? sums : 0);
}

void StripRunner::Run(const Panel& panel, const Strip& strip) const {
  Sum(panel, strip);
  MakeCodes(panel, strip, 0);
}

void StripRunner::Run(const Panel& panel, const Strip& strip, const Places& places) const {
  if (panel.place != nullptr)
    return panel.place(ProductOf(panel, panel.passes.front(), strip), epilogue_, panel.slot,
                       places);
  Sum(panel, strip);
  const int64_t placed = setup_.FiltersPlacedAtOnce(places.end - places.begin);
  if (placed > 0)
    setup_.finishers.pair(epilogue_, {panel.slot, sums_, static_cast<size_t>(placed), pitch_},
                          places);
  const int64_t vector_bytes = setup_.lanes() * setup_.code_bytes;
  const int64_t begin = places.begin + placed * vector_bytes;
  if (begin == places.end) return;
  MakeCodes(panel, strip, placed);
  Place({strip.codes + placed * strip.filter_pitch, vector_bytes, strip.filter_pitch, begin,
         places.end},
        places.blocks, places.out);
}

void StripRunner::Sum(const Panel& panel, const Strip& strip) const {
  if (setup_.has_wide_sums()) return AddUpPasses(panel, strip);
  panel.multiply(ProductOf(panel, panel.passes.front(), strip));
}

void StripRunner::MakeCodes(const Panel& panel, const Strip& strip, size_t first_filter) const {
  if (setup_.has_wide_sums()) return FinishTotals(panel, strip);
  for (size_t filter = first_filter; filter < panel.filters; ++filter) {
    setup_.finishers.one(epilogue_, {.slot = panel.slot + filter * lanes_,
                                     .sums = sums_ + filter * pitch_,
                                     .count = strip.blocks * lanes_,
                                     .codes = strip.codes + filter * strip.filter_pitch});
  }
}

Product StripRunner::ProductOf(const Panel& panel, const Panel::Pass& pass,
                               const Strip& strip) const {
  return {.staged = strip.staged,
          .sources = strip.sources,
          .blocks = static_cast<size_t>(strip.blocks),
          .offsets =
              std::span(panel.offsets)
                  .subspan(pass.first_step * panel.step_offsets, pass.steps * panel.step_offsets),
          .weights = panel.weights.data() + pass.first_step * panel.step_bytes,
          .start = panel.start.data(),
          .sums = sums_,
          .filter_pitch = pitch_};
}

void StripRunner::AddUpPasses(const Panel& panel, const Strip& strip) const {
  const size_t count = strip.blocks * lanes_;
  for (size_t filter = 0; filter < panel.filters; ++filter) {
    for (size_t i = 0; i < count; i += lanes_) {
      std::copy_n(&panel.wide_start[filter * lanes_], lanes_, totals_ + filter * pitch_ + i);
    }
  }
  for (const Panel::Pass& pass : panel.passes) {
    panel.multiply(ProductOf(panel, pass, strip));
    for (size_t first = 0; first < panel.filters * pitch_; first += pitch_) {
      setup_.microkernels.add_shifted(sums_ + first, pass.shift, count, totals_ + first);
    }
  }
}

void StripRunner::FinishTotals(const Panel& panel, const Strip& strip) const {
  const WideStages& stages = *setup_.wide_stages;
  const size_t count = strip.blocks * lanes_;
  std::array<int64_t, kMaxLanes> codes{};
  for (size_t filter = 0; filter < panel.filters; ++filter) {
    const RequantizeLanes constants = epilogue_.GeneralLanes(panel.slot + filter * lanes_);
    int64_t* const totals = totals_ + filter * pitch_;
    for (size_t i = 0; i < count; i += lanes_) {
      if (epilogue_.finish == Finish::kGeneral) {
        stages.requantize(epilogue_.arithmetic, constants, epilogue_.range, totals + i, lanes_,
                          codes.data());
      } else {
        std::array<double, kMaxLanes> products{};
        // Where the sum leaves int64 it is undefined, and may wrap.
        for (size_t lane = 0; lane < lanes_; ++lane) {
          const uint64_t sum = static_cast<uint64_t>(totals[i + lane]) + constants.offset[lane];
          products[lane] =
              static_cast<double>(static_cast<int64_t>(sum)) * constants.numerator[lane];
        }
        stages.round_to_codes(epilogue_.arithmetic.rounding, products.data(), constants.zero_point,
                              epilogue_.range, lanes_, codes.data());
      }
      std::copy_n(codes.data(), lanes_, totals + i);
    }
    stages.narrow_codes(totals, count, epilogue_.dtype, strip.codes + filter * strip.filter_pitch);
  }
}

}  // namespace qverify::kernels::internal::conv
