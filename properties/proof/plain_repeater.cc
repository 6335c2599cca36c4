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
    std::vector<Tensors> runs = std::move(reply.other_outputs);
    runs.push_back(std::move(reply.outputs));
    for (const Tensors& outputs : runs) {
      if (const auto fault = FormFault(outputs_, outputs))
        return Reply{Reply::Kind::kMalformed, {}, *fault};
    }
    for (size_t i = 0; i < outputs_.size(); ++i) Keep(runs, outputs_[i].name, y_[i]);
    return std::nullopt;
  }

 private:
  // Where two runs disagree one is wrong, so that element counts as unwritten.
  static void Keep(const std::vector<Tensors>& runs, std::string_view name,
                   std::vector<std::byte>& kept) {
    const Tensor& y = runs.front().find(name)->second;
    if (runs.size() == 1) {
      std::ranges::copy(y.bytes(), kept.begin());
      return;
    }
    const size_t width = Bytes(y.dtype());
    for (size_t i = 0; i < y.size(); ++i) {
      const auto agrees = [&](const Tensors& run) {
        return SameElement(y, run.find(name)->second, i);
      };
      if (std::ranges::all_of(runs, agrees))
        std::copy_n(&y.bytes()[i * width], width, &kept[i * width]);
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
