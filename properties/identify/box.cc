#include "properties/identify/box.h"

#include "core/support/interrupt.h"
#include "properties/probe/probe.h"

namespace qverify::identify {
namespace {

constexpr size_t kRefusalsBeforeProbe = 8;
// That of 25 crashes, or 5 hangs.
constexpr size_t kMostLostCalls = 500;

}  // namespace

Subset SmallCases(Subset subset) {
  constexpr int64_t kMostBytes = 4096;
  subset.required.push_back({"bytes", Guard::Numbers{{.max = kMostBytes}}});
  return subset;
}

Box::Box(const Operator& op, const Format& format, const Subject& subject)
    : op_(op),
      format_(format),
      subject_(subject),
      subset_(subject.SubsetOf(op)),
      takes_any_(subject.Offers(op.name)) {
  AppendAll(format.cases, subset_.required);
  if (!takes_any_) refusal_ = std::string(op.name) + " is not among the declared operators";
}

bool Box::IsOpen() const { return takes_any_ && lost_calls_ < kMostLostCalls && !Interrupted(); }

Reply Box::Call(const Trial& trial) {
  Reply reply = qverify::Ask(*subject_.implementations.front(), trial.input, *trial.profile);
  ++calls_;
  if (CostOf(reply) > 1) lost_calls_ += CostOf(reply);
  if (reply.kind == Reply::Kind::kUnsupported && declined_++ == 0)
    refusal_ = "declined: " + reply.message;
  return reply;
}

std::optional<Reply> Box::Ask(const Trial& trial) {
  Reply reply = Call(trial);
  // The signal may be what ended the implementation.
  if (Interrupted()) return std::nullopt;
  if (reply.kind != Reply::Kind::kUnsupported) return reply;
  if (!was_probed_ && declined_ >= kRefusalsBeforeProbe && 2 * declined_ > calls_) LearnLimits();
  return std::nullopt;
}

void Box::LearnLimits() {
  was_probed_ = true;
  const Learned learned = Probe(
      op_, BuiltinProfile(format_.usual_profile), subset_,
      [&](const Trial& trial) { return JudgeTrial(trial, {Call(trial)}, subject_); },
      [&] { return IsOpen(); });
  takes_any_ = calls_ > declined_;
  AppendAll(learned.limits, subset_.forbidden);
}

}  // namespace qverify::identify
