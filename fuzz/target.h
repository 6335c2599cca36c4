// What the fuzzer runs.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/report/tally.h"

namespace qverify::fuzz {

using Bytes = std::span<const uint8_t>;

struct InputResult {
  CaseVerdict verdict = CaseVerdict::kPassed;
  // Of a failure. Its first line tells it from other failures, so that has nothing that varies.
  std::string reason;

  static InputResult Failed(std::string reason) {
    return {CaseVerdict::kFailed, std::move(reason)};
  }
};

// What an input is, and so how it is best mutated.
enum class Form : uint8_t {
  kDice,  // Those of a generator, so any bytes are a valid case.
  kText,
  kBinary,
};

struct Target {
  std::function<InputResult(Bytes)> run;
  Form form = Form::kDice;
  std::string obstacle;  // Why it can be given no case.
};

InputResult RunApi(Bytes bytes);

// A parser passes by taking its input, or by refusing it with a message.
Target ParserTarget(std::string_view name);

// Valid inputs of a parser, to start from.
std::vector<std::string> SeedsOf(std::string_view target);

// Changes the first `size` bytes of the buffer, and returns their new number.
size_t Mutate(Form form, std::span<uint8_t> buffer, size_t size, unsigned seed);

}  // namespace qverify::fuzz
