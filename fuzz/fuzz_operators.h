#ifndef QVERIFY_FUZZ_FUZZ_OPERATORS_H_
#define QVERIFY_FUZZ_FUZZ_OPERATORS_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace qverify {

// Reads `bytes` as the choices of one of the operators, a profile and a case, and compares every
// Highway target with the reference. On a mismatch, prints the shrunk case and aborts.
void FuzzOperators(std::initializer_list<std::string_view> operators,
                   std::span<const uint8_t> bytes);

}  // namespace qverify

#endif  // QVERIFY_FUZZ_FUZZ_OPERATORS_H_
