// What a program has answered. One that then declines such a case has not met a limit of its
// kernel: it has lost something, such as its device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/formats/wire.h"

namespace qverify::hosts {

class TakenCases {
 public:
  struct Sample {
    Question question;
    std::vector<OutputSpec> outputs;
  };

  void Add(const Question& question, const std::vector<OutputSpec>& outputs);
  bool Has(const Question& question) const;

  // A case to ask again: each kept one of that operator in turn, or else one of another operator.
  // Null if none was taken.
  const Sample* Next(const std::string& op);

 private:
  std::unordered_set<uint64_t> digests_;
  std::map<std::string, std::vector<Sample>> samples_;  // By operator.
  size_t turn_ = 0;
};

}  // namespace qverify::hosts
