#include "optimized/implementation.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "optimized/internal/checked_run.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized {
namespace {

using kernels::Target;

class PreparedRepeater final : public Repeater {
 public:
  explicit PreparedRepeater(PreparedCall call)
      : call_(std::move(call)), buffers_(call_.MakeOwnBuffers()) {}

  // The call's own memory is not constant.
  std::span<std::byte> x() override {
    const std::span<const std::byte> bytes = buffers_.inputs.back().bytes;
    return {const_cast<std::byte*>(bytes.data()), bytes.size()};
  }
  std::span<std::byte> y(size_t output) override { return buffers_.outputs[output].bytes; }

  std::optional<Reply> Run() override {
    const kernels::Status status = call_.Run(buffers_);
    return status.ok() ? std::nullopt : std::optional(internal::ReplyOf(status));
  }

 private:
  PreparedCall call_;
  Buffers buffers_;
};

class HighwayImplementation final : public Implementation {
 public:
  HighwayImplementation(std::string name, Target target, std::optional<size_t> only_rank)
      : name_(std::move(name)), target_(target), only_rank_(only_rank) {}

  std::string name() const override { return name_; }

  std::optional<Supports> supports() const override {
    Supports offered;
    ForEachOperationType([&]<class Op>(std::type_identity<Op>) {
      if (internal::HasKernel<Op>) offered.emplace(Op::Record().name, Condition());
    });
    return offered;
  }

  Reply Run(const Case& input, const Profile& profile) const override {
    const std::variant<PreparedCall, Reply> prepared = Prepare(input, profile, target_);
    if (const auto* declined = std::get_if<Reply>(&prepared)) return *declined;
    const auto& cheapest = std::get<PreparedCall>(prepared);
    if (!only_rank_) return internal::CheckedRun(cheapest);
    const auto other = *only_rank_ == 0 ? std::nullopt : cheapest.OtherStrategy(*only_rank_);
    return internal::CheckedRun(other ? *other : cheapest, /*with_other_strategies=*/false);
  }

  std::unique_ptr<Repeater> Repeat(const Case& input, const Profile& profile) const override {
    std::variant<PreparedCall, Reply> prepared = Prepare(input, profile, target_);
    auto* const call = std::get_if<PreparedCall>(&prepared);
    return call == nullptr ? nullptr : std::make_unique<PreparedRepeater>(std::move(*call));
  }

 private:
  std::string name_;
  Target target_;
  std::optional<size_t> only_rank_;
};

// Runs both arithmetics on all elements, and keeps the tail of the second.
internal::Binding BindBodyAndTail(const Case& input, const Choice& choice, Target target) {
  if (!input.is_elementwise() || input.outputs().size() > 1 ||
      choice.body->unit != Body::Unit::kElements)
    return kernels::Status::Unsupported("the kernels do not imitate a dependence on position");
  internal::Binding body = internal::BindAny(input, choice.body->arithmetic, target);
  const OutputSpec& output = input.outputs().front();
  const size_t bytes = ElementCount(output.shape) * Bytes(output.dtype);
  const size_t tail_bytes =
      ElementCount(output.shape) % choice.body->multiple * Bytes(output.dtype);
  if (tail_bytes == 0) return body;
  internal::Binding tail = internal::BindAny(input, choice.arithmetic, target);
  if (tail_bytes == bytes || !tail.ok()) return tail;
  if (!body.ok()) return body;
  const auto run = [=, of_body = body->run, of_tail = tail->run](const Buffers& buffers) {
    if (buffers.scratch.size() < tail_bytes)
      return kernels::Status::Invalid("the scratch is too small");
    if (const kernels::Status status = of_tail(buffers); !status.ok()) return status;
    const std::span<std::byte> last = buffers.outputs[0].bytes.last(tail_bytes);
    std::ranges::copy(last, buffers.scratch.begin());
    const kernels::Status status = of_body(buffers);
    std::ranges::copy(buffers.scratch.first(tail_bytes), last.begin());
    return status;
  };
  return BoundKernel{body->inputs, run, tail_bytes};
}

std::vector<Target> TargetsNamed(std::string_view name) {
  if (Lowercase(name) == "all") return Target::Supported();
  if (const std::optional<Target> target = Target::Named(name)) return {*target};
  std::vector<std::string> choices = {"all"};
  for (const Target target : Target::Supported()) choices.push_back(target.name());
  throw InputError(UnknownChoice("Highway target", name, {choices.begin(), choices.end()}));
}

}  // namespace

std::vector<std::unique_ptr<Implementation>> MakeImplementations(std::string_view target,
                                                                 std::optional<size_t> only_rank) {
  std::vector<std::unique_ptr<Implementation>> implementations;
  if (target.empty()) {
    implementations.push_back(
        std::make_unique<HighwayImplementation>("highway", Target::Best(), only_rank));
    return implementations;
  }
  for (const Target each : TargetsNamed(target)) {
    implementations.push_back(
        std::make_unique<HighwayImplementation>("highway:" + each.name(), each, only_rank));
  }
  return implementations;
}

std::variant<PreparedCall, Reply> Prepare(const Case& input, const Profile& profile,
                                          Target target) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) {
    return Reply::Unsupported("the profile has no rule for " + std::string(input.op().name));
  }
  // Where the framework has a defect, the kernels compute what it should have.
  const Choice corrected = choice->Corrected();
  internal::Binding binding = corrected.body
                                  ? BindBodyAndTail(input, corrected, target)
                                  : internal::BindAny(input, corrected.arithmetic, target);
  if (!binding.ok()) return internal::ReplyOf(binding.status());
  return PreparedCall(*std::move(binding), input.outputs());
}

}  // namespace qverify::optimized
