// What the presets precompile for every library but the kernels. No source includes it.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "core/case.h"
#include "core/implementation.h"
#include "core/input_error.h"
#include "core/knobs.h"
#include "core/operator.h"
#include "core/profile.h"
#include "core/report/report.h"
#include "core/support/text.h"

// A cross build has no Boost.
#if __has_include(<boost/multiprecision/cpp_int.hpp>)
#include "reference/real.h"
#endif

// Nothing calls these. Copying and comparing the large variants takes seconds to instantiate, which
// is then done once here, and not again in each source.
namespace qverify::precompiled {

template <class T>
void CopyAndMove(std::vector<T>& values) {
  std::vector<T> copy = values;
  values.push_back(copy[0]);
  values.push_back(std::move(copy[1]));
  values[0] = copy[2];
  values[1] = std::move(copy[3]);
}

inline bool Instantiate(std::vector<Arithmetic>& arithmetics, std::vector<Operation>& operations,
                        std::vector<Case>& cases, std::vector<Report>& reports,
                        std::vector<Profile>& profiles) {
  CopyAndMove(arithmetics);
  CopyAndMove(operations);
  CopyAndMove(cases);
  CopyAndMove(reports);
  CopyAndMove(profiles);
  return arithmetics[0] == arithmetics[1] && nlohmann::ordered_json::parse("").dump().empty();
}

}  // namespace qverify::precompiled
