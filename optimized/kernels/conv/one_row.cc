// A dense layer with one row of data. It is a single block, and needs no bands and no lists, which
// would take as long as the products of a small one.
#include <utility>

#include "optimized/kernels/conv/block_plan.h"
#include "optimized/kernels/conv/strip.h"

namespace qverify::kernels::internal::conv {
namespace {

class OneRow final : public Strategy {
 public:
  OneRow(const Setup& setup, const CenteredWeights& weights, const Blocking& blocking)
      : plan_(setup, weights, blocking), panels_(plan_.PanelsOf(0)) {}

  size_t ScratchBytes() const override {
    Scratch scratch;
    const Room room(plan_, scratch);
    return scratch.used();
  }

  size_t CountJobs(size_t wanted) const override { return wanted == 1 ? 1 : panels_.size(); }

  void Work(Images images, Scratch scratch, Jobs& jobs) const override {
    const Setup& setup = plan_.setup;
    const Room room(plan_, scratch);
    setup.movers.bytes_to_bytes(images.x, plan_.layer.input_channels, setup.flip, room.staged);
    const size_t source = 0;
    const Destination row = {0, plan_.blocking.elements * setup.code_bytes};
    const Strip strip = {room.staged, &source, 1, room.codes, room.filter_pitch};
    const auto run = [&](size_t panel) {
      const auto [first, elements] = plan_.blocking.spans[panel];
      room.strips.Run(
          panels_[panel], strip,
          {{&row, 1}, images.y, first * setup.code_bytes, (first + elements) * setup.code_bytes});
    };
    if (jobs.count() == 1) {
      for (size_t panel = 0; panel < panels_.size(); ++panel) run(panel);
    } else {
      while (const std::optional<size_t> panel = jobs.Take()) run(*panel);
    }
  }

 private:
  struct Room {
    Room(const BlockPlan& plan, Scratch& scratch)
        : strips(plan.setup, plan.epilogue, scratch),
          filter_pitch(int64_t{kPackedVectors} * plan.setup.lanes() * plan.setup.code_bytes),
          codes(scratch.Take(int64_t{kMaxFilters} * filter_pitch)),
          staged(scratch.Take(plan.layer.input_channels + kWordBytes)) {}

    StripRunner strips;
    int64_t filter_pitch;
    std::byte* codes;
    std::byte* staged;  // A last word may reach past the data, where its weights are 0.
  };

  BlockPlan plan_;
  const std::vector<Panel>& panels_;
};

}  // namespace

bool IsOneRow(const ConvGeometry& geometry) {
  const auto is_one_pixel = [](const ConvAxis& axis) {
    return axis.input == 1 && axis.kernel == 1 &&
           axis.pad_begin + axis.pad_end + axis.output_padding == 0;
  };
  return geometry.batch == 1 && is_one_pixel(geometry.height) && is_one_pixel(geometry.width);
}

Proposal ProposeOneRow(double cycles, Blocking blocking) {
  return {"one row", cycles, Words::kQuads,
          [blocking = std::move(blocking)](const Setup& setup, const CenteredWeights& weights) {
            return std::make_unique<OneRow>(setup, weights, blocking);
          }};
}

}  // namespace qverify::kernels::internal::conv
