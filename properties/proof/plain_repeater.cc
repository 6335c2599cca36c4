#include "properties/proof/plain_repeater.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/operator.h"
#include "properties/judge/trial.h"

namespace qverify::proof {
namespace {

class PlainRepeater final : public Repeater {
 public:
  PlainRepeater(const Implementation& implementation, const Case& input, const Profile& profile)
      : implementation_(implementation),
        profile_(profile),
        data_(input.data()),
        output_(input.outputs().front()),
        x_(DataOf(data_).bytes().size()),
        y_(ElementCount(output_.shape) * Bytes(output_.dtype)) {}

  std::span<std::byte> x() override { return x_; }
  std::span<std::byte> y() override { return y_; }

  std::optional<Reply> Run() override {
    Tensor& x = DataOf(data_);
    x = Tensor(x.dtype(), x.shape(), x_);
    Reply reply = Ask(implementation_, Case(data_), profile_);
    if (reply.kind != Reply::Kind::kOutputs) return reply;
    const Tensor* y = Find(reply.outputs);
    const Tensor* other = reply.other_outputs ? Find(*reply.other_outputs) : y;
    if (y == nullptr || other == nullptr) {
      return Reply{Reply::Kind::kMalformed,
                   {},
                   fmt::format("output {} must be {} {}", output_.name, Name(output_.dtype),
                               ShapeText(output_.shape))};
    }
    Keep(*y, *other);
    return std::nullopt;
  }

 private:
  const Tensor* Find(const Tensors& outputs) const {
    const auto found = outputs.find(output_.name);
    if (found == outputs.end()) return nullptr;
    const Tensor& y = found->second;
    return y.dtype() == output_.dtype && y.shape() == output_.shape ? &y : nullptr;
  }

  // Where two runs disagree one is wrong, so that element counts as unwritten.
  void Keep(const Tensor& y, const Tensor& other) {
    if (&y == &other) {
      std::ranges::copy(y.bytes(), y_.begin());
      return;
    }
    const size_t width = Bytes(y.dtype());
    for (size_t i = 0; i < y.size(); ++i) {
      if (SameElement(y, other, i)) std::copy_n(&y.bytes()[i * width], width, &y_[i * width]);
    }
  }

  const Implementation& implementation_;
  const Profile& profile_;
  CaseData data_;
  OutputSpec output_;
  std::vector<std::byte> x_;
  std::vector<std::byte> y_;
};

}  // namespace

std::unique_ptr<Repeater> RepeaterOf(const Implementation& implementation, const Case& input,
                                     const Profile& profile) {
  if (std::unique_ptr<Repeater> own = implementation.Repeat(input, profile)) return own;
  return std::make_unique<PlainRepeater>(implementation, input, profile);
}

}  // namespace qverify::proof
