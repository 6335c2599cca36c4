// The serving side of the wire protocol, as docs/case-format.md describes it.
#ifndef QVERIFY_CORE_FORMATS_WIRE_H_
#define QVERIFY_CORE_FORMATS_WIRE_H_

#include <optional>
#include <string>
#include <string_view>

#include "core/case.h"
#include "core/implementation.h"

namespace qverify {

// Exactly one of `input`, `hello` and `error` is set.
struct Request {
  std::string id;       // JSON text. Empty if there is none, or the line breaks off before it.
  std::string profile;  // Empty if there is none.
  std::optional<Case> input;
  bool hello = false;
  std::string error;  // What is wrong with the request.
};

// A bad line yields `error`, not an exception. Paths of tensors are relative to the working folder.
Request ParseRequest(std::string_view line);

// One line, without its end. `id` is that of the Request.
std::string ReplyJson(const Reply& reply, std::string_view id);

}  // namespace qverify

#endif  // QVERIFY_CORE_FORMATS_WIRE_H_
