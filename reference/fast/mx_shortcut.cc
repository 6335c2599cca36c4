// Away from the ends of float32, an MX code depends only on the exact quotient of an element and
// its block's scale, which is a power of two. So the definition is asked once about each quotient.

#include <boost/unordered/unordered_flat_map.hpp>

#include "reference/fast/shortcut.h"
#include "reference/parameters.h"

namespace qverify::reference {
namespace {

class QuotientTable final : public Shortcut {
 public:
  QuotientTable(const MxOp& op, Evaluator& evaluator)
      : op_(op), map_(op.x.shape(), op.placement), evaluator_(evaluator), scales_(map_.entries()) {}

  std::optional<SureElement> At(size_t index) override {
    const FloatFormat& format = FormatOf(op_.x.dtype());
    const uint64_t bits = op_.x.BitsAt(index);
    const uint64_t magnitude = bits & (format.sign_bit() - 1);
    const int exponent = static_cast<int>(magnitude >> format.mantissa_bits) - format.bias;
    const bool is_ordinary = exponent >= format.min_exponent() && magnitude <= format.largest() &&
                             std::abs(exponent) <= kMostBinades;
    const int scale = ScaleExponentOf(map_.EntryOf(index));
    if ((!is_ordinary && magnitude != 0) || std::abs(scale) > kMostBinades) return std::nullopt;
    // The sign and the mantissa of x, and the quotient's exponent. That of a zero is no other's.
    const auto quotient =
        std::pair(bits ^ (magnitude >> format.mantissa_bits << format.mantissa_bits),
                  magnitude == 0 ? kUnusual : exponent - scale);
    const auto [known, is_new] = codes_.try_emplace(quotient);
    if (!is_new) return known->second;
    Steps steps;
    const ElementValue element = evaluator_.Element(0, index, steps);
    if (steps.broken_condition().empty())
      known->second = {BitsOf(op_.output, element.value), steps.clamped()};
    const std::optional<SureElement> sure = known->second;
    // Data that seldom repeats must not cost memory in proportion.
    if (codes_.size() > kMostKept) codes_.erase(known);
    return sure;
  }

 private:
  static constexpr int kMostBinades = 100;
  static constexpr int kUnusual = 1000;
  static constexpr size_t kMostKept = size_t{1} << 16;

  int ScaleExponentOf(size_t block) {
    if (!scales_[block]) {
      Steps steps;
      const Real scale = evaluator_.Element(1, block, steps).value;
      scales_[block] =
          steps.broken_condition().empty() && !scale.is_nan() ? scale.Log2() : kUnusual;
    }
    return *scales_[block];
  }

  const MxOp& op_;
  ParameterMap map_;
  Evaluator& evaluator_;
  std::vector<std::optional<int>> scales_;
  boost::unordered_flat_map<std::pair<uint64_t, int>, std::optional<SureElement>> codes_;
};

}  // namespace

std::unique_ptr<Shortcut> MxShortcut(const MxOp& op, Evaluator& evaluator) {
  return std::make_unique<QuotientTable>(op, evaluator);
}

}  // namespace qverify::reference
