#include "properties/operators/shared/timing_samples.h"

#include <utility>

namespace qverify::generators {

CaseData InInt4Blocks(CaseData data, Noise& noise) {
  constexpr int64_t kBlock = 32;
  const Shape blocks = {TimingSample::kRows, TimingSample::kChannels / kBlock};
  data.attrs["axis"] = int64_t{1};
  data.attrs["block_size"] = kBlock;
  data.inputs["scale"] = noise.Floats(blocks, 0.5, 0.7);
  data.inputs["zero_point"] = noise.Ints(DType::kInt32, blocks, {-1, 1});
  return data;
}

CaseData WithGradients(CaseData forward, Tensor gradients) {
  forward.op += "_grad";
  forward.inputs["gradients"] = std::move(gradients);
  return forward;
}

}  // namespace qverify::generators
