#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace qverify {

// A fault in what the user gave us. The command line prints it and exits with 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // `where` is a field such as "inputs.scale", or a place such as "cases.jsonl:3".
  InputError(std::string_view where, std::string_view problem)
      : std::runtime_error(std::string(where) + ": " + std::string(problem)) {}
};

// Calls `action`, and puts `where` in front of the message of any InputError that it throws.
template <class Action>
auto Within(std::string_view where, const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(where, error.what());
  }
}

}  // namespace qverify
