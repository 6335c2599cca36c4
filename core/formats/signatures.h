#pragma once

#include <string>

namespace qverify {

// The operators' records as JSON, from which the Python package makes its functions.
std::string SignaturesJson();

}  // namespace qverify
