// ToRSh's configuration of a quantizer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "optimized/api/basics.h"
#include "optimized/api/device.h"
#include "optimized/api/observer.h"
#include "optimized/api/scheme.h"

namespace qverify::api {

enum class QScheme : uint8_t {
  kPerTensorAffine,
  kPerChannelAffine,
  kPerTensorSymmetric,
  kPerChannelSymmetric,
  kInt4PerTensor,
  kInt4PerChannel,
  kMixedPrecision,
  kBinary,
  kTernary,
  kGroupWise,
};

// A tensor whose name contains the text gets the type, which may be a float type.
struct PrecisionRule {
  std::string name_contains;
  DType dtype = DType::kInt8;

  bool operator==(const PrecisionRule&) const = default;
};

struct QuantConfig {
  // The first rule that it breaks.
  Status Validate() const;

  // By the first precision rule that matches, or else `dtype`.
  DType TypeFor(std::string_view tensor_name) const;
  // Needs a valid configuration, and a tensor whose type is an integer one.
  Scheme SchemeFor(std::string_view tensor_name) const;

  bool operator==(const QuantConfig&) const = default;

  DType dtype = DType::kInt8;
  QScheme scheme = QScheme::kPerTensorAffine;
  ObserverOptions observer;
  Backend backend = Backend::kNative;
  bool fake_quant = false;
  std::optional<size_t> channel_axis;  // Makes a per-tensor scheme per-channel.
  std::optional<int64_t> group_size;   // Makes a per-channel scheme group-wise.
  std::optional<IntRange> range;       // Of the codes. The type's own when absent.
  bool reduce_range = false;           // Keeps the middle half of that.
  float eps = 1e-8F;                   // The least scale.
  // For mixed precision. With none: "embedding" int8, "attention" float16, "output" float32.
  std::vector<PrecisionRule> precision_rules;
};

// Settings may come in any order. A scheme that needs an axis gets 0, and kGroupWise gets groups of
// 32, unless they are set; setting them to std::nullopt withholds that.
class QuantConfigBuilder {
 public:
  using Self = QuantConfigBuilder;

  static Self Int8() { return {}; }
  static Self UInt8();
  static Self Int4();
  static Self Binary();
  static Self Ternary();
  static Self MixedPrecision();
  static Self PerChannel(size_t axis);
  static Self GroupWise(size_t axis, int64_t size);
  static Self Qat();

  Self& dtype(DType value) { return Set(config_.dtype, value); }
  Self& scheme(QScheme value) { return Set(config_.scheme, value); }
  Self& observer(ObserverKind value) { return Set(config_.observer.kind, value); }
  Self& backend(Backend value) { return Set(config_.backend, value); }
  Self& fake_quant(bool value) { return Set(config_.fake_quant, value); }
  Self& channel_axis(std::optional<size_t> value);
  Self& group_size(std::optional<int64_t> value);
  Self& range(IntRange value) { return Set(config_.range, value); }
  Self& reduce_range(bool value) { return Set(config_.reduce_range, value); }
  Self& eps(float value) { return Set(config_.eps, value); }
  Self& averaging_constant(float value) { return Set(config_.observer.averaging_constant, value); }
  Self& percentile(double value) { return Set(config_.observer.percentile, value); }
  // Appends a rule.
  Self& precision_rule(std::string name_contains, DType type);

  Result<QuantConfig> build() const;

 private:
  template <class Field, class Value>
  Self& Set(Field& field, const Value& value) {
    field = value;
    return *this;
  }

  QuantConfig config_;
  bool axis_is_set_ = false;
  bool group_size_is_set_ = false;
};

}  // namespace qverify::api
