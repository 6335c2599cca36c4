#include "optimized/api/burn_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "core/formats/internal/json.h"
#include "core/input_error.h"

namespace qverify::api {
namespace {

using qverify::internal::Json;
using Affine = AffineQuantization<float, int8_t>;
using Symmetric = SymmetricQuantization<float, int8_t>;

constexpr std::string_view kAffineKey = "PerTensorAffineInt8";
constexpr std::string_view kSymmetricKey = "PerTensorSymmetricInt8";

// The readers throw InputError.
const Json& Member(const Json& json, std::string_view key) {
  const Json* member = json.Find(key);
  if (member == nullptr) throw InputError(key, "is required");
  return *member;
}

template <class Strategy>
Strategy ReadFields(const Json& json) {
  const Result<Strategy> strategy = Strategy::FromJson(json.Text());
  if (!strategy.ok()) throw InputError(std::string(strategy.status().message()));
  return *strategy;
}

QuantizationStrategy ReadStrategy(const Json& json) {
  if (json.AsObject().size() != 1) throw InputError("an enum has one key");
  if (const Json* fields = json.Find(kAffineKey)) return ReadFields<Affine>(*fields);
  return ReadFields<Symmetric>(Member(json, kSymmetricKey));
}

QuantizedData ReadData(const Json& json) {
  QuantizedData data;
  data.shape = Member(json, "shape").AsInts();
  const Tensor bytes = Tensor::OfInts(DType::kUInt8, data.shape, Member(json, "bytes").AsInts());
  data.bytes.assign(bytes.bytes().begin(), bytes.bytes().end());
  std::visit(
      [&](const auto& strategy) {
        data.scheme = strategy.scheme();
        data.params = {{strategy.scale()}, {strategy.offset()}};
      },
      ReadStrategy(Member(Member(json, "dtype"), "QFloat")));
  return data;
}

}  // namespace

std::string ToBurnJson(const QuantizationStrategy& strategy) {
  return fmt::format(R"({{"{}":{}}})",
                     std::holds_alternative<Affine>(strategy) ? kAffineKey : kSymmetricKey,
                     std::visit([](const auto& typed) { return typed.ToJson(); }, strategy));
}

Result<QuantizationStrategy> StrategyFromBurnJson(std::string_view text) {
  try {
    return ReadStrategy(qverify::internal::ParseJson(text));
  } catch (const InputError&) {
    return Status::Invalid("expected a PerTensorAffineInt8 or a PerTensorSymmetricInt8");
  }
}

Result<std::string> ToBurnJson(const QuantizedData& data) {
  if (data.scheme.dtype != DType::kInt8 || data.scheme.sharing != Sharing::kTensor) {
    return Status::Unsupported("Burn 0.14 has only per-tensor int8");
  }
  const Result<QuantizedTensor> checked = QuantizedTensor::FromData(data);
  if (!checked.ok()) return checked.status();
  const QParams& params = checked->params();
  QuantizationStrategy strategy = Symmetric(params.scales[0]);
  if (data.scheme.mode == Mode::kAffine) {
    strategy = Affine(params.scales[0], static_cast<int8_t>(params.zero_points[0]));
  }
  const std::span bytes(reinterpret_cast<const uint8_t*>(data.bytes.data()), data.bytes.size());
  return fmt::format(R"({{"bytes":[{}],"shape":[{}],"dtype":{{"QFloat":{}}}}})",
                     fmt::join(bytes, ","), fmt::join(data.shape, ","), ToBurnJson(strategy));
}

Result<QuantizedData> DataFromBurnJson(std::string_view text) {
  try {
    return ReadData(qverify::internal::ParseJson(text));
  } catch (const InputError&) {
    return Status::Invalid(
        "expected a TensorData of dtype QFloat, with one byte an element and "
        "under 2^24 of them");
  }
}

}  // namespace qverify::api
