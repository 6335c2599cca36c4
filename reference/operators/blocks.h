// What the formats of quantize_blocks share: each block's scale comes from its peak, and each
// element's code from that scale.
#pragma once

#include <functional>

#include "reference/evaluator.h"
#include "reference/parameters.h"

namespace qverify::reference {

struct Peak {
  Real value;  // The first element of the largest magnitude, with its sign. A NaN does not count.
  bool has_nan = false;
};

struct BlockScale {
  Real stored;   // The output.
  Real working;  // What the elements are divided or multiplied by, which need not be the same.
};

class Blocks : public Evaluator {
 public:
  explicit Blocks(const BlocksOp& op) : op_(op), map_(op.x.shape(), op.placement) {}

  ElementValue Element(size_t output, size_t index, Steps& steps) final;

 protected:
  const BlocksOp& op() const { return op_; }
  // The step "a" is already noted.
  virtual BlockScale ScaleOf(const Peak& peak, Steps& steps) const = 0;
  virtual Real CodeOf(const Real& x, const BlockScale& scale, Steps& steps) const = 0;

 private:
  const BlocksOp& op_;
  ParameterMap map_;
  PerEntry<BlockScale> scales_;
};

// Blocks whose codes are small floats.
class FloatBlocks : public Blocks {
 public:
  FloatBlocks(const BlocksOp& op, const BlockElements& elements)
      : Blocks(op), elements_(elements) {}

  std::string_view Refusal() const override;

 protected:
  // Whether a NaN in the block makes its scale NaN.
  bool SpreadsNan(const Peak& peak, Steps& steps) const;
  Real Max() const { return LargestFinite(FormatOf(op().output)); }
  bool is_narrow() const { return elements_.precision == BlockElements::Precision::kInput; }
  // f32(exact), rounded again to the type of x if is_narrow(); and its name in a formula.
  Real Narrow(const Real& exact) const;
  std::string_view narrow_name() const { return is_narrow() ? "as_x" : "f32"; }
  // The code for the quotient q of x. `distance` is from x to a value, for kFirstNearest.
  Real Nearest(const Real& x, const Real& q, const std::function<Real(const Real&)>& distance,
               Steps& steps) const;

 private:
  BlockElements elements_;
};

}  // namespace qverify::reference
