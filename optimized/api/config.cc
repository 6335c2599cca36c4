#include "optimized/api/config.h"

#include <cmath>
#include <utility>

namespace qverify::api {
namespace {

bool NeedsAxis(QScheme scheme) {
  return scheme == QScheme::kPerChannelAffine || scheme == QScheme::kPerChannelSymmetric ||
         scheme == QScheme::kInt4PerChannel || scheme == QScheme::kGroupWise;
}

bool IsInt4(QScheme scheme) {
  return scheme == QScheme::kInt4PerTensor || scheme == QScheme::kInt4PerChannel;
}

bool KeepsOnlySigns(QScheme scheme) {
  return scheme == QScheme::kBinary || scheme == QScheme::kTernary;
}

Mode ModeOf(QScheme scheme) {
  if (scheme == QScheme::kBinary) return Mode::kBinary;
  if (scheme == QScheme::kTernary) return Mode::kTernary;
  const bool symmetric =
      scheme == QScheme::kPerTensorSymmetric || scheme == QScheme::kPerChannelSymmetric;
  return symmetric ? Mode::kSymmetric : Mode::kAffine;
}

std::vector<PrecisionRule> RulesOf(const QuantConfig& config) {
  if (config.scheme != QScheme::kMixedPrecision) return {};
  if (!config.precision_rules.empty()) return config.precision_rules;
  return {{"embedding", DType::kInt8}, {"attention", DType::kFloat16}, {"output", DType::kFloat32}};
}

// The middle of the range, and a quarter of its span on each side, both truncated.
IntRange Reduced(IntRange range) {
  const int64_t middle = (range.min + range.max) / 2;
  const int64_t quarter = (range.max - range.min) / 4;
  return {middle - quarter, middle + quarter};
}

Scheme UnreducedScheme(const QuantConfig& config, DType dtype) {
  const Scheme scheme = {.dtype = dtype, .mode = ModeOf(config.scheme), .range = config.range};
  if (!config.channel_axis) return scheme;
  if (!config.group_size) return scheme.PerChannel(*config.channel_axis);
  return scheme.PerGroup(*config.channel_axis, *config.group_size);
}

Scheme SchemeOfType(const QuantConfig& config, DType dtype) {
  Scheme scheme = UnreducedScheme(config, dtype);
  if (config.reduce_range) scheme.range = Reduced(scheme.codes());
  return scheme;
}

// The type of the codes where no precision rule applies.
DType OwnType(const QuantConfig& config) {
  if (KeepsOnlySigns(config.scheme)) return DType::kInt2;
  if (!IsInt4(config.scheme)) return config.dtype;
  return IsSigned(config.dtype) ? DType::kInt4 : DType::kUInt4;
}

// In ToRSh's order.
Status ValidateTorshRules(const QuantConfig& config) {
  const ObserverKind kind = config.observer.kind;
  if (NeedsAxis(config.scheme) && !config.channel_axis) {
    return Status::Invalid("a per-channel or group-wise scheme needs channel_axis");
  }
  if (config.scheme == QScheme::kGroupWise && !config.group_size) {
    return Status::Invalid("a group-wise scheme needs group_size");
  }
  if (config.group_size.value_or(1) <= 0) return Status::Invalid("group_size must be above 0");
  if (KeepsOnlySigns(config.scheme) && kind != ObserverKind::kMinMax &&
      kind != ObserverKind::kMovingAverage) {
    return Status::Invalid("binary and ternary schemes need a min-max or moving-average observer");
  }
  if (config.scheme == QScheme::kMixedPrecision && kind != ObserverKind::kKLDivergence &&
      kind != ObserverKind::kEntropy) {
    return Status::Invalid("mixed precision needs a KL-divergence or entropy observer");
  }
  if (!(config.eps > 0 && std::isfinite(config.eps))) {
    return Status::Invalid("eps must be finite and above 0");
  }
  return config.observer.Validate();
}

// ToRSh accepts these, and then ignores the setting.
Status ValidateEffect(const QuantConfig& config) {
  const bool mixed = config.scheme == QScheme::kMixedPrecision;
  if (config.group_size && !config.channel_axis) {
    return Status::Invalid("group_size needs channel_axis");
  }
  if (!mixed && !config.precision_rules.empty()) {
    return Status::Invalid("precision rules need the mixed-precision scheme");
  }
  if (!mixed && IsFloat(config.dtype))
    return Status::Invalid("a float dtype needs mixed precision");
  if (IsInt4(config.scheme) && Bits(config.dtype) != 4 && Bits(config.dtype) != 8) {
    return Status::Invalid("an int4 scheme needs a dtype of 4 or 8 bits, whose sign it takes");
  }
  if (KeepsOnlySigns(config.scheme) && config.dtype != DType::kInt8 &&
      config.dtype != DType::kInt2) {
    return Status::Invalid("binary and ternary schemes need the dtype int8 or int2");
  }
  return {};
}

Status ValidateType(const QuantConfig& config, DType dtype) {
  if (IsSmallFloat(dtype)) return Status::Invalid("a float dtype needs 16 bits or more");
  if (IsFloat(dtype)) return {};
  if (dtype == DType::kInt64) return Status::Invalid("codes have at most 32 bits");
  if (const Status status = UnreducedScheme(config, dtype).Validate(); !status.ok()) return status;
  return SchemeOfType(config, dtype).Validate();
}

}  // namespace

Status QuantConfig::Validate() const {
  if (const Status status = ValidateTorshRules(*this); !status.ok()) return status;
  if (const Status status = ValidateEffect(*this); !status.ok()) return status;
  for (const PrecisionRule& rule : RulesOf(*this)) {
    if (const Status status = ValidateType(*this, rule.dtype); !status.ok()) return status;
  }
  return ValidateType(*this, OwnType(*this));
}

DType QuantConfig::TypeFor(std::string_view tensor_name) const {
  for (const PrecisionRule& rule : RulesOf(*this)) {
    if (tensor_name.find(rule.name_contains) != std::string_view::npos) return rule.dtype;
  }
  return OwnType(*this);
}

Scheme QuantConfig::SchemeFor(std::string_view tensor_name) const {
  return SchemeOfType(*this, TypeFor(tensor_name));
}

QuantConfigBuilder QuantConfigBuilder::UInt8() { return Self().dtype(DType::kUInt8); }

QuantConfigBuilder QuantConfigBuilder::Int4() {
  return Self().scheme(QScheme::kInt4PerTensor).observer(ObserverKind::kHistogram);
}

QuantConfigBuilder QuantConfigBuilder::Binary() { return Self().scheme(QScheme::kBinary); }

QuantConfigBuilder QuantConfigBuilder::Ternary() { return Self().scheme(QScheme::kTernary); }

QuantConfigBuilder QuantConfigBuilder::MixedPrecision() {
  return Self().scheme(QScheme::kMixedPrecision).observer(ObserverKind::kKLDivergence);
}

QuantConfigBuilder QuantConfigBuilder::PerChannel(size_t axis) {
  return Self().scheme(QScheme::kPerChannelAffine).channel_axis(axis);
}

QuantConfigBuilder QuantConfigBuilder::GroupWise(size_t axis, int64_t size) {
  Self builder;
  builder.scheme(QScheme::kGroupWise).observer(ObserverKind::kHistogram);
  return builder.channel_axis(axis).group_size(size);
}

QuantConfigBuilder QuantConfigBuilder::Qat() {
  return Self().fake_quant(true).observer(ObserverKind::kMovingAverage);
}

QuantConfigBuilder& QuantConfigBuilder::channel_axis(std::optional<size_t> value) {
  axis_is_set_ = true;
  return Set(config_.channel_axis, value);
}

QuantConfigBuilder& QuantConfigBuilder::group_size(std::optional<int64_t> value) {
  group_size_is_set_ = true;
  return Set(config_.group_size, value);
}

QuantConfigBuilder& QuantConfigBuilder::precision_rule(std::string name_contains, DType type) {
  config_.precision_rules.push_back({std::move(name_contains), type});
  return *this;
}

Result<QuantConfig> QuantConfigBuilder::build() const {
  constexpr int64_t kDefaultGroupSize = 32;
  QuantConfig config = config_;
  if (!axis_is_set_ && NeedsAxis(config.scheme)) config.channel_axis = 0;
  if (!group_size_is_set_ && config.scheme == QScheme::kGroupWise) {
    config.group_size = kDefaultGroupSize;
  }
  if (const Status status = config.Validate(); !status.ok()) return status;
  return config;
}

}  // namespace qverify::api
