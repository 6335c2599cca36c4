#ifndef QVERIFY_CORE_PROFILE_FILE_RULE_H_
#define QVERIFY_CORE_PROFILE_FILE_RULE_H_

#include "core/operator.h"
#include "core/profile.h"
#include "core/profile_file/toml_fields.h"

namespace qverify {

// Reads one [[operator]] table of a profile file. Throws InputError.
Rule ReadRule(const Operator& op, const TomlField& table);

}  // namespace qverify

#endif  // QVERIFY_CORE_PROFILE_FILE_RULE_H_
