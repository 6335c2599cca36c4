#include "reference/fast/alike.h"

#include <boost/container/small_vector.hpp>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "core/operator.h"
#include "reference/parameters.h"

namespace qverify::reference {

std::vector<size_t> FirstAlike(const Case& input, const Evaluation& evaluation) {
  const Shape& shape = input.outputs().front().shape;
  const ParameterMap map(shape, input.placement());
  std::vector<const Tensor*> along_data;
  std::vector<const Tensor*> parameters;
  for (const auto& [name, tensor] : input.data().inputs) {
    if (input.op().InputNamed(name).lies_along_data()) {
      along_data.push_back(&tensor);
    } else if (tensor.rank() > 0) {
      parameters.push_back(&tensor);
    }
  }
  using Key = boost::container::small_vector<uint64_t, 4>;
  boost::unordered_flat_map<Key, size_t> firsts;
  Key key;
  std::vector<size_t> alike(ElementCount(shape));
  for (size_t index = 0; index < alike.size(); ++index) {
    key.assign(1, evaluation.InBody(index) ? 1 : 0);
    for (const Tensor* tensor : along_data) key.push_back(tensor->BitsAt(index));
    const size_t entry = map.EntryOf(index);
    for (const Tensor* tensor : parameters) key.push_back(tensor->BitsAt(entry));
    const auto found = firsts.find(key);
    alike[index] = found == firsts.end() ? index : found->second;
    // Data that seldom repeats must not cost memory in proportion.
    constexpr size_t kMostKept = size_t{1} << 16;
    if (found == firsts.end() && firsts.size() < kMostKept) firsts.emplace(key, index);
  }
  return alike;
}

}  // namespace qverify::reference
