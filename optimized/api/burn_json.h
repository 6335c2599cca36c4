// Burn 0.14's QuantizationStrategy and TensorData, as serde_json reads and writes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "optimized/api/basics.h"
#include "optimized/api/quantized_tensor.h"
#include "optimized/api/strategy.h"

namespace qverify::api {

using QuantizationStrategy =
    std::variant<AffineQuantization<float, int8_t>, SymmetricQuantization<float, int8_t>>;

std::string ToBurnJson(const QuantizationStrategy& strategy);
Result<QuantizationStrategy> StrategyFromBurnJson(std::string_view text);

// Burn 0.14 has only per-tensor int8.
Result<std::string> ToBurnJson(const QuantizedData& data);
Result<QuantizedData> DataFromBurnJson(std::string_view text);

}  // namespace qverify::api
