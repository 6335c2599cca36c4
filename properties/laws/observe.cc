#include "properties/laws/observe.h"

#include <vector>

#include "reference/reference.h"

namespace qverify::laws {

std::optional<Observed> Observe(const Case& input, const Profile& profile,
                                const Implementation& subject) {
  const auto expected = reference::Expect(input, profile);
  const auto* expectation = std::get_if<Expectation>(&expected);
  if (expectation == nullptr) return std::nullopt;
  const Reply reply = subject.Run(input, profile);
  if (reply.kind != Reply::Kind::kOutputs) return std::nullopt;

  const ExpectedTensor& y = expectation->outputs.front();
  std::vector<int64_t> pinned(y.allowed.size());
  for (size_t i = 0; i < pinned.size(); ++i) {
    const bool corrected_too = expectation->corrected.empty() ||
                               expectation->corrected.front().allowed[i] == Allowed::kExact;
    pinned[i] = y.allowed[i] == Allowed::kExact && corrected_too ? 1 : 0;
  }
  return Observed{reply.outputs.at(y.name), Tensor::OfInts(DType::kUInt8, y.value.shape(), pinned)};
}

}  // namespace qverify::laws
