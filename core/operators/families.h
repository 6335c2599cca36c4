// The records that the members of a family start from. Each adds its own attributes and facts.

#pragma once

#include "core/operator.h"

namespace qverify {

using Validation = Operation (*)(Validator&);

Operator WeightedRecord(std::string_view name, Validation validate);
Operator CodesRecord(std::string_view name, Validation validate, std::vector<AttrSpec> own_attrs);

}  // namespace qverify
