#ifndef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_GROUP_SUMS_H_
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_GROUP_SUMS_H_

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "optimized/kernels/internal/walk.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels::internal {

// The sums of one gradient over one group: first lane by lane, as LaneSums describes, and then for
// each parameter.
class GroupSums {
 public:
  // Starts from zero.
  double* Start(const Group& group) {
    std::fill_n(sums_.data(), group.uniform() ? kGranule : WholeGranules(group.lanes), 0.0);
    return sums_.data();
  }

  // Writes finish(parameter, sum) as the float32 of each parameter of the group.
  template <class Finish>
  void Write(const Group& group, MutableView totals, const Finish& finish) {
    const size_t lanes = group.uniform() ? kGranule : group.lanes;
    const size_t run = group.uniform() ? kGranule : group.run;
    const size_t period = std::min(group.parameters * run, lanes);
    for (size_t row = period; row < lanes; row += period) {
      for (size_t lane = 0; lane < period; ++lane) sums_[lane] += sums_[row + lane];
    }
    size_t parameter = group.first_parameter;
    for (size_t first = 0; first < period; first += run, ++parameter) {
      double sum = 0;
      for (size_t lane = first; lane < std::min(first + run, period); ++lane) sum += sums_[lane];
      const float total = finish(parameter, sum);
      std::memcpy(totals.bytes.data() + parameter * sizeof(total), &total, sizeof(total));
    }
  }

 private:
  Lanes<double> sums_;
};

// Checks the two outputs of a backward pass, and gives them the sum of no terms.
inline Status ClearTotals(MutableView first, MutableView second, const Layout& layout) {
  for (const MutableView& totals : {first, second}) {
    if (totals.Holds(DType::kFloat32, layout.parameters())) continue;
    return Status::Invalid("the gradient of a parameter needs one float32 for each of its values");
  }
  std::fill(first.bytes.begin(), first.bytes.end(), std::byte{0});
  std::fill(second.bytes.begin(), second.bytes.end(), std::byte{0});
  return {};
}

}  // namespace qverify::kernels::internal

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_GROUP_SUMS_H_
