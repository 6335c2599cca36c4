#include "properties/proof/table.h"

#include <fmt/format.h>

#include "core/support/interrupt.h"
#include "properties/generators/traits.h"
#include "properties/judge/judge.h"
#include "properties/proof/expected.h"
#include "properties/proof/tally.h"
#include "reference/reference.h"

namespace qverify::proof {
namespace {

// Whole vectors, and a length that is all tail for vectors of 8 or more.
constexpr std::array<size_t, 2> kRowLengths = {1024, 7};
// The unit of shards.
constexpr int64_t kTableSlice = 4096;

// What became of an input. If its rows disagree, the greatest value counts.
enum class Fate : uint8_t {
  kUnasked,
  kUndefined,
  kUndeclared,
  kDeclined,
  kExact,
  kEnclosed,
  kWrong
};

class Table {
 public:
  Table(const Claim& claim, const Subset& declared, const Implementation* implementation,
        const Profile* other, Proof& proof)
      : claim_(claim),
        declared_(declared),
        implementation_(implementation),
        other_(other),
        proof_(proof),
        fates_(claim.function.TableSize()) {}

  std::optional<Case> Run(Shard shard) && {
    std::vector<int64_t> own;
    for (int64_t position = 0; position < std::ssize(fates_); ++position) {
      if (shard.Owns(position / kTableSlice)) own.push_back(position);
    }
    for (const size_t length : kRowLengths) {
      for (auto first = own.begin(); first != own.end();) {
        const auto last =
            first + std::min<ptrdiff_t>(static_cast<ptrdiff_t>(length), own.end() - first);
        Try({std::exchange(first, last), last}, "");
      }
    }
    const std::vector<std::string_view> names = claim_.function.DataNames();
    // Kernels have a loop of their own for an operand that is broadcast.
    for (size_t k = 0; names.size() == 2 && k < names.size(); ++k) {
      const int64_t codes = claim_.function.domain().size();
      std::map<int64_t, std::vector<int64_t>> rows;
      for (const int64_t position : own)
        rows[k == 0 ? position / codes : position % codes].push_back(position);
      for (const auto& row : rows) Try(row.second, names[k]);
    }
    Count(own);
    return std::move(failing_);
  }

 private:
  void Meet(int64_t position, Fate fate) { fates_[position] = std::max(fates_[position], fate); }

  static Expectation ExpectUnder(const Case& input, const Profile& profile) {
    auto expected = reference::Expect(input, profile);
    if (const auto* refusal = std::get_if<reference::Unsupported>(&expected))
      throw CannotProve{refusal->why};
    return std::get<Expectation>(std::move(expected));
  }

  void Try(const std::vector<int64_t>& positions, std::string_view constant) {
    if (Interrupted() || !proof_.stopped.empty()) return;
    const Case input = claim_.function.RowOf(positions, constant);
    const Expectation expected = ExpectUnder(input, *claim_.profile);
    const std::optional<Expectation> others =
        other_ != nullptr ? std::optional(ExpectUnder(input, *other_)) : std::nullopt;
    std::vector<int64_t> defined;
    for (size_t i = 0; i < positions.size(); ++i) {
      Meet(positions[i], Fate::kUndefined);
      if (expected.outputs[0].allowed[i] != Allowed::kUndefined &&
          (!others || others->outputs[0].allowed[i] != Allowed::kUndefined))
        defined.push_back(positions[i]);
    }
    if (defined.empty()) return;
    // An implementation may do anything on an undefined input, even crash.
    if (defined.size() < positions.size()) return Try(defined, constant);
    if (!declared_.Contains(Describe(input))) {
      for (const int64_t position : positions) Meet(position, Fate::kUndeclared);
      return;
    }
    const Reply reply =
        others ? Reply::Outputs(others->Values()) : Ask(*implementation_, input, *claim_.profile);
    Record(positions, input, expected, reply);
    for (const Tensors& outputs : reply.other_outputs)
      Record(positions, input, expected, Reply::Outputs(outputs));
  }

  void Record(const std::vector<int64_t>& positions, const Case& input, const Expectation& expected,
              const Reply& reply) {
    const Judgement judgement = Judge(expected, reply);
    if (judgement.verdict == CaseVerdict::kSkipped) {
      for (const int64_t position : positions) Meet(position, Fate::kDeclined);
      if (proof_.refusal.empty()) proof_.refusal = reply.message;
      return;
    }
    if (judgement.verdict == CaseVerdict::kFailed) {
      if (!failing_) failing_ = input;
      if (judgement.mismatches.empty()) {
        proof_.stopped = fmt::format("{}, on {} elements from {}", judgement.reason,
                                     positions.size(), claim_.function.TextAt(positions.front()));
        return;
      }
    }
    for (size_t i = 0; i < positions.size(); ++i)
      Meet(positions[i],
           expected.outputs[0].allowed[i] == Allowed::kEnclosed ? Fate::kEnclosed : Fate::kExact);
    for (const Mismatch& wrong : judgement.mismatches) {
      Meet(positions[wrong.index], Fate::kWrong);
      if (other_ == nullptr) continue;
      both_outputs_.try_emplace(positions[wrong.index],
                                std::vector{expected.outputs[0].value.TextAt(wrong.index),
                                            reply.outputs.at(wrong.output).TextAt(wrong.index)});
    }
  }

  void Count(const std::vector<int64_t>& own) {
    std::vector<Stretch> wrong;
    for (const int64_t position : own) {
      const Fate fate = fates_[position];
      proof_.undefined += fate == Fate::kUndefined ? 1 : 0;
      proof_.undeclared += fate == Fate::kUndeclared ? 1 : 0;
      proof_.declined += fate == Fate::kDeclined ? 1 : 0;
      proof_.enclosed += fate == Fate::kEnclosed ? 1 : 0;
      proof_.checked += fate >= Fate::kExact ? 1 : 0;
      if (fate == Fate::kWrong) Append({position, position + 1}, wrong);
    }
    proof_.inputs = std::ssize(own);
    proof_.mismatches = SizeOf(wrong);
    wrong.resize(std::min(wrong.size(), kMostRanges));
    for (const Stretch& range : wrong) {
      proof_.ranges.push_back({.first = claim_.function.TextAt(range.begin),
                               .last = claim_.function.TextAt(range.last()),
                               .first_bits = BitsAt(range.begin),
                               .last_bits = BitsAt(range.last()),
                               .count = range.size(),
                               .outputs = both_outputs_[range.begin],
                               .position = range.begin});
    }
  }

  // Of a pair, those of the first code lie above those of the second.
  uint32_t BitsAt(int64_t position) const {
    const Domain domain = claim_.function.domain();
    const auto mask = static_cast<uint32_t>(domain.size() - 1);
    const uint32_t low = domain.BitsAt(position % domain.size()) & mask;
    if (std::ssize(fates_) == domain.size()) return low;
    return (domain.BitsAt(position / domain.size()) & mask) << Bits(domain.dtype()) | low;
  }

  const Claim& claim_;
  const Subset& declared_;
  const Implementation* implementation_;
  const Profile* other_;
  Proof& proof_;
  std::vector<Fate> fates_;
  std::map<int64_t, std::vector<std::string>> both_outputs_;
  std::optional<Case> failing_;
};

}  // namespace

std::optional<Case> RunTable(const Claim& claim, const Subset& declared,
                             const Implementation* implementation, const Profile* other,
                             Shard shard, ProofResult& outcome) {
  Proof& proof = outcome.proof;
  if (claim.function.TableSize() > ScalarFunction::kLargestTable)
    throw CannotProve{"the pairs can be listed only up to 8 bits"};
  std::optional<Case> failing = Table(claim, declared, implementation, other, proof).Run(shard);
  outcome.rival = {proof.mismatches, proof.ranges};
  if (proof.checked == 0 && proof.declined > 0 && !proof.failed())
    throw CannotProve{"declined: " + proof.refusal};
  if (proof.inputs == proof.undefined + proof.undeclared && !proof.failed() && !Interrupted())
    proof.skipped = "this shard has no input that is defined and declared";
  return failing;
}

}  // namespace qverify::proof
