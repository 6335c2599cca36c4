#include "optimized/api/basics.h"

#include <utility>

#include "core/input_error.h"

namespace qverify::api {

Result<Tensor> MakeTensor(kernels::ConstView elements, Shape shape) {
  try {
    return Tensor(elements.dtype, std::move(shape), {elements.bytes.begin(), elements.bytes.end()});
  } catch (const InputError&) {
    return Status::Invalid("the elements must fit their type and fill a shape of at most 2^28");
  }
}

}  // namespace qverify::api
