#include "properties/operator_properties.h"

namespace qverify {

const OperatorProperties& PropertiesOf(const Operator& op) {
  static const std::vector<OperatorProperties> kAll = [] {
    std::vector<OperatorProperties> all;
    ForEachOperationType(
        [&]<class Op>(std::type_identity<Op>) { all.push_back(generators::Properties<Op>()); });
    return all;
  }();
  return kAll[op.index];
}

}  // namespace qverify
