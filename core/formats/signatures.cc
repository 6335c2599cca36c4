#include "core/formats/signatures.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/operator.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using Signature = nlohmann::ordered_json;

Signature ValuesOf(const Attrs& attrs) {
  Signature values = Signature::object();
  for (const auto& [name, attr] : attrs)
    std::visit([&](const auto& value) { values[name] = value; }, attr);
  return values;
}

// What validation puts in the place of each attribute that may be left out.
Attrs DefaultsOf(const Case& sample) {
  Attrs defaults;
  for (const auto& given : sample.data().attrs) {
    CaseData without = sample.data();
    without.attrs.erase(given.first);
    const std::optional<Case> filled = Case::IfValid(without);
    if (filled && filled->data().attrs.contains(given.first))
      defaults.insert(*filled->data().attrs.find(given.first));
  }
  return defaults;
}

}  // namespace

std::string SignaturesJson() {
  constexpr std::array<std::string_view, 12> kRoles = {
      "reals",      "codes",       "weights",     "gradients",  "bias",  "scale",
      "zero point", "lower bound", "upper bound", "multiplier", "shift", "tensor scale"};
  Signature signatures;
  for (const Operator& op : AllOperators()) {
    const Case sample = op.Sample();
    Signature& own = signatures[op.name];
    for (const InputSpec& input : op.inputs)
      own["roles"][input.name] = kRoles.at(static_cast<size_t>(input.role));
    own["attrs"] = NamesOf(op.attrs);
    Attrs defaults;
    for (const Format& format : op.formats) defaults.merge(DefaultsOf(op.Sample(format)));
    own["defaults"] = ValuesOf(defaults);
    own["usual_attrs"] = ValuesOf(op.usual_attrs);
    own["usual_codes"] = Name(op.usual_codes);
    own["outputs"] = NamesOf(sample.outputs());
  }
  return signatures.dump();
}

}  // namespace qverify
