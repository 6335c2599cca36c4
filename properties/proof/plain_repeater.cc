#include "properties/proof/plain_repeater.h"

#include <algorithm>
#include <utility>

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
        outputs_(input.outputs()),
        x_(DataOf(data_).bytes().size()) {
    for (const OutputSpec& output : outputs_)
      y_.emplace_back(ElementCount(output.shape) * Bytes(output.dtype));
  }

  std::span<std::byte> x() override { return x_; }
  std::span<std::byte> y(size_t output) override { return y_[output]; }

  std::optional<Reply> Run() override {
    Tensor& x = DataOf(data_);
    x = Tensor(x.dtype(), x.shape(), x_);
    Reply reply = Ask(implementation_, Case(data_), profile_);
    if (reply.kind != Reply::Kind::kOutputs) return reply;
    const Tensors& others = reply.other_outputs ? *reply.other_outputs : reply.outputs;
    for (const Tensors* outputs : {&std::as_const(reply.outputs), &others}) {
      if (const auto fault = FormFault(outputs_, *outputs))
        return Reply{Reply::Kind::kMalformed, {}, *fault};
    }
    for (size_t i = 0; i < outputs_.size(); ++i)
      Keep(reply.outputs.find(outputs_[i].name)->second, others.find(outputs_[i].name)->second,
           y_[i]);
    return std::nullopt;
  }

 private:
  // Where two runs disagree one is wrong, so that element counts as unwritten.
  static void Keep(const Tensor& y, const Tensor& other, std::vector<std::byte>& kept) {
    if (&y == &other) {
      std::ranges::copy(y.bytes(), kept.begin());
      return;
    }
    const size_t width = Bytes(y.dtype());
    for (size_t i = 0; i < y.size(); ++i) {
      if (SameElement(y, other, i)) std::copy_n(&y.bytes()[i * width], width, &kept[i * width]);
    }
  }

  const Implementation& implementation_;
  const Profile& profile_;
  CaseData data_;
  std::vector<OutputSpec> outputs_;
  std::vector<std::byte> x_;
  std::vector<std::vector<std::byte>> y_;
};

}  // namespace

std::unique_ptr<Repeater> RepeaterOf(const Implementation& implementation, const Case& input,
                                     const Profile& profile) {
  if (std::unique_ptr<Repeater> own = implementation.Repeat(input, profile)) return own;
  return std::make_unique<PlainRepeater>(implementation, input, profile);
}

}  // namespace qverify::proof
