#ifndef QVERIFY_CORE_IMPLEMENTATION_H_
#define QVERIFY_CORE_IMPLEMENTATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/case.h"
#include "core/profile.h"
#include "core/tensor.h"

namespace qverify {

// An implementation's answer to one case.
struct Reply {
  enum class Kind : uint8_t {
    kOutputs,
    kUnsupported,  // It does not offer this case: skipped, never passed.
    kError,        // It tried and failed.
  };

  static Reply Outputs(Tensors outputs) { return {Kind::kOutputs, std::move(outputs), {}, {}}; }
  static Reply Unsupported(std::string why) { return {Kind::kUnsupported, {}, std::move(why), {}}; }
  static Reply Error(std::string what) { return {Kind::kError, {}, std::move(what), {}}; }

  Kind kind = Kind::kError;
  Tensors outputs;
  std::string message;
  std::optional<double> seconds;  // The kernel's own time, where it is known.
};

// Anything that answers cases: the reference, a Highway target, another program.
class Implementation {
 public:
  virtual ~Implementation() = default;

  // As --impl spells it, such as "highway:avx2".
  virtual std::string name() const = 0;

  // May be called from several threads at once.
  virtual Reply Run(const Case& input, const Profile& profile) const = 0;
};

}  // namespace qverify

#endif  // QVERIFY_CORE_IMPLEMENTATION_H_
