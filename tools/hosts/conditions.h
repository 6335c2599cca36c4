// Conditions on traits, as qverify.toml spells them. All of these throw InputError.

#pragma once

#include "core/guard.h"
#include "core/implementation.h"
#include "core/operator.h"
#include "core/profile_file/toml_fields.h"

namespace qverify::hosts {

// A key is a trait, or a family of traits, all of which must then meet it.
Condition ReadCondition(const Operator& op, const TomlField& table);

// A table with a condition for each operator, or a list of operators.
Supports ReadSupports(const TomlField& field);

const Operator& ReadOperator(const TomlField& field);

// A table, or a list of tables of which one must hold.
Alternatives ReadAlternatives(const Operator& op, const TomlField& field);

}  // namespace qverify::hosts
