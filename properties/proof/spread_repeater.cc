#include "properties/proof/spread_repeater.h"

#include <algorithm>
#include <cstring>

#include "core/operator.h"

namespace qverify::proof {
namespace {

class SpreadRepeater final : public Repeater {
 public:
  SpreadRepeater(std::unique_ptr<Repeater> whole, const Case& input, const ScalarFunction& function,
                 int64_t count)
      : whole_(std::move(whole)),
        output_(function.output()),
        x_(count, Bytes(function.domain().dtype())),
        y_(count, Bytes(function.OutputOf(input).dtype)) {
    std::ranges::copy(DataOf(input.data()).bytes(), whole_->x().begin());
    for (int64_t i = 0; i < count; ++i) {
      x_.places[i] = function.InputIndex(i);
      y_.places[i] = function.OutputIndex(i);
    }
  }

  std::span<std::byte> x() override { return x_.bytes; }
  std::span<std::byte> y(size_t /*output*/) override { return y_.bytes; }

  std::optional<Reply> Run() override {
    x_.Copy</*Inward=*/false>(whole_->x().data());
    y_.Copy</*Inward=*/false>(whole_->y(output_).data());
    std::optional<Reply> reply = whole_->Run();
    y_.Copy</*Inward=*/true>(whole_->y(output_).data());
    return reply;
  }

 private:
  // Elements that lie together here, and at `places` in the whole tensor.
  struct Spread {
    Spread(size_t count, size_t own_width)
        : width(own_width), bytes(count * width), places(count) {}

    template <bool Inward>
    void Copy(std::byte* whole) {
      // A width that the compiler knows makes each copy one instruction.
      const auto copy_all = [whole, own = bytes.data(), at = std::span(places)](auto word) {
        for (size_t i = 0; i < at.size(); ++i) {
          std::byte* const here = own + i * sizeof(word);
          std::byte* const there = whole + at[i] * sizeof(word);
          std::memcpy(Inward ? here : there, Inward ? there : here, sizeof(word));
        }
      };
      if (width == 1) return copy_all(uint8_t{});
      if (width == 2) return copy_all(uint16_t{});
      copy_all(uint32_t{});
    }

    size_t width;
    std::vector<std::byte> bytes;
    std::vector<size_t> places;
  };

  std::unique_ptr<Repeater> whole_;
  size_t output_;
  Spread x_;
  Spread y_;
};

}  // namespace

std::unique_ptr<Repeater> SpreadOverBlocks(std::unique_ptr<Repeater> whole, const Case& input,
                                           const ScalarFunction& function, int64_t count) {
  return std::make_unique<SpreadRepeater>(std::move(whole), input, function, count);
}

}  // namespace qverify::proof
