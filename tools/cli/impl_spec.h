#ifndef QVERIFY_TOOLS_CLI_IMPL_SPEC_H_
#define QVERIFY_TOOLS_CLI_IMPL_SPEC_H_

#include <string>

#include "core/profile.h"
#include "properties/trial.h"

namespace qverify::cli {

// The value of --impl: KIND[:ARGUMENT][@PROFILE].
struct ImplSpec {
  // Throws InputError.
  static ImplSpec Parse(const std::string& text);

  // More than one for "highway:all". Throws InputError.
  Implementations Make() const;

  std::string kind;
  std::string argument;
  ProfilePtr own_profile;  // Its arithmetic, whatever it is judged by. May be null.
};

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_IMPL_SPEC_H_
