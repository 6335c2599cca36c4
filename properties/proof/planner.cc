#include "properties/proof/planner.h"

#include "properties/gate/judged_share.h"
#include "properties/generators/traits.h"
#include "properties/proof/call.h"

namespace qverify::proof {
namespace {

// Our own kernels are best fed from the cache. A program needs enough to be worth a request.
constexpr int64_t kInsideLength = 1 << 14;
constexpr int64_t kOutsideLength = 1 << 17;
constexpr int64_t kSmallDomainLength = 1 << 10;

// Asks an implementation which lengths and inputs it takes.
class Planner {
 public:
  Planner(const Claim& claim, const Subject& subject, const Implementation& implementation,
          Expected& expected)
      : claim_(claim), implementation_(implementation), expected_(expected), subject_(subject) {}

  SweepPlan Plan(Shard shard) {
    SweepPlan plan = {implementation_, claim_.function, *claim_.profile,
                      SlicesOf(claim_.function.domain(), shard)};
    plan.sweep = Longest();
    for (const int64_t length : TailLengths()) {
      if (std::optional<SweepPlan::Length> tail = Try(length)) plan.tails.push_back(*tail);
    }
    plan.inputs = Declared(expected_.Defined(), plan.sweep.elements);
    plan.edges = expected_.Edges();
    return plan;
  }

 private:
  SweepPlan::Length Longest() {
    int64_t length = implementation_.is_outside() ? kOutsideLength : kInsideLength;
    if (claim_.function.varied() == ScalarFunction::Varied::kPeak)
      length = 2 * length / claim_.function.placement().block_size;
    if (Bits(claim_.function.domain().dtype()) < 32) length = kSmallDomainLength;
    for (; length > 0; length /= 2) {
      if (const auto taken = Try(expected_.WithoutTail(length))) return *taken;
    }
    throw CannotProve{refusal_};
  }

  // Zero, unless that is undefined.
  int64_t ProbeInput(const Staircase& staircase) const {
    const int64_t zero = claim_.function.ZeroPosition();
    const reference::Reading& at_zero = staircase.StairsIn({zero, zero + 1}).front().reading;
    if (at_zero.defined()) return zero;
    for (const reference::Stair& stair : staircase.stairs()) {
      if (stair.reading.defined()) return stair.last();
    }
    throw CannotProve{"undefined: defined only where " + std::string(at_zero.broken)};
  }

  std::optional<SweepPlan::Length> Try(int64_t length) try {
    if (!IsDeclared(length, claim_.function.ZeroPosition()))
      throw CannotProve{std::string(kUndeclared)};
    const Allowance allowance = expected_.For(length);
    const int64_t input = ProbeInput(*allowance.corrected.body);
    Wrong ignored;
    Call call(implementation_, claim_.function, *claim_.profile, length, allowance);
    const std::optional<Reply> reply = call.Check({input, input + 1}, ignored);
    if (reply && reply->kind == Reply::Kind::kUnsupported)
      throw CannotProve{"declined: " + reply->message};
    if (reply) throw Mishap{*reply, {input, input + 1}, length};
    return SweepPlan::Length{length, allowance};
  } catch (const CannotProve& cannot) {
    if (refusal_.empty()) refusal_ = cannot.why;
    return std::nullopt;
  }

  bool IsDeclared(int64_t length, int64_t position) const {
    return subject_.Declares(claim_.function.CaseOf(length, position));
  }

  // A declaration can tell the kinds of floats apart, and those of 2^31 or more.
  std::vector<Stretch> Declared(const std::vector<Stretch>& inputs, int64_t length) const {
    const Domain domain = claim_.function.domain();
    if (!subject_.supports || !IsReal(domain.dtype())) return inputs;
    const Tensor huge = Tensor::OfFloats(domain.dtype(), {2}, {-0x1p31, 0x1p31});
    const int64_t low = domain.PositionOf(huge, 0) + 1;
    const int64_t high = domain.PositionOf(huge, 1);
    std::vector<Stretch> declared;
    for (const Stretch size : {Stretch{0, low}, Stretch{low, high}, Stretch{high, domain.size()}}) {
      for (const Stretch& part : Clipped(inputs, size)) {
        if (IsDeclared(length, part.begin)) declared.push_back(part);
      }
    }
    return declared;
  }

  const Claim& claim_;
  const Implementation& implementation_;
  Expected& expected_;
  const Subject& subject_;
  std::string refusal_;  // The first.
};

}  // namespace

SweepPlan PlanSweep(const Claim& claim, const Subject& subject,
                    const Implementation& implementation, Shard shard, Expected& expected) {
  if (!subject.Offers(claim.function.op())) throw CannotProve{std::string(kUndeclared)};
  return Planner(claim, subject, implementation, expected).Plan(shard);
}

}  // namespace qverify::proof
