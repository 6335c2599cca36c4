#include "properties/proof/prove.h"

#include <gmock/gmock.h>

#include <cstring>

#include "core/formats/case_file.h"
#include "optimized/implementation.h"
#include "properties/gate/test_support.h"
#include "reference/breakpoints/test_support.h"

namespace qverify::proof {
namespace {

constexpr std::string_view kQuantize =
    R"({"op": "quantize", "attrs": {"dtype": "uint8"}, "inputs": {"x": 0, "scale": 0.1, "zero_point": 130}})";
constexpr std::string_view kRequantize =
    R"({"op": "requantize", "attrs": {"dtype": "int4"}, "inputs": {
    "x": {"dtype": "int16", "shape": [], "values": [0]}, "input_scale": 1, "output_scale": 1000}})";

Claim ClaimOf(std::string_view json, std::string_view profile) {
  return {ScalarFunction::AllOf(*ParseCase(json).input).front(), BuiltinProfile(profile), "here"};
}

// Takes the place of one run of the kernel, which it may call.
using Mischief = std::function<std::optional<Reply>(Repeater& kernel)>;

// The best Highway target, but for the mischief.
class Spoilt : public Implementation {
 public:
  explicit Spoilt(Mischief mischief) : mischief_(std::move(mischief)) {}

  std::string name() const override { return "spoilt"; }

  Reply Run(const Case& input, const Profile& profile) const override {
    const std::unique_ptr<Repeater> repeater = Repeat(input, profile);
    if (std::optional<Reply> reply = repeater->Run()) return *reply;
    const OutputSpec& y = input.outputs().front();
    return Reply::Outputs(
        {{"y", Tensor(y.dtype, y.shape, {repeater->y(0).begin(), repeater->y(0).end()})}});
  }

  std::unique_ptr<Repeater> Repeat(const Case& input, const Profile& profile) const override {
    return std::make_unique<Wrapper>(kernels_->Repeat(input, profile), mischief_);
  }

 private:
  struct Wrapper : Repeater {
    Wrapper(std::unique_ptr<Repeater> kernel, const Mischief& mischief)
        : kernel(std::move(kernel)), mischief(mischief) {}
    std::span<std::byte> x() override { return kernel->x(); }
    std::span<std::byte> y(size_t output) override { return kernel->y(output); }
    std::optional<Reply> Run() override { return mischief(*kernel); }

    std::unique_ptr<Repeater> kernel;
    const Mischief& mischief;
  };

  std::unique_ptr<Implementation> kernels_ = std::move(optimized::MakeImplementations("").front());
  Mischief mischief_;
};

ProofResult ProveSpoilt(const Claim& claim, Mischief mischief, Shard shard = {},
                        const Bookmark& bookmark = {}) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Spoilt>(std::move(mischief)));
  return Prove(claim, subject, *subject.implementations.front(), {shard, 2, {.calls = 0}},
               bookmark);
}

template <class T>
T InputAt(Repeater& kernel, size_t index) {
  T value;
  std::memcpy(&value, &kernel.x()[index * sizeof(T)], sizeof(T));
  return value;
}

// Wrong where is_wrong(x, index, length) holds, for an int16 x.
Mischief WrongWhere(const std::function<bool(int, size_t, size_t)>& is_wrong) {
  return [=](Repeater& kernel) {
    std::optional<Reply> reply = kernel.Run();
    const std::span<std::byte> y = kernel.y(0);
    for (size_t i = 0; i < y.size(); ++i) {
      if (is_wrong(InputAt<int16_t>(kernel, i), i, y.size())) y[i] ^= std::byte{1};
    }
    return reply;
  };
}

// The inputs of a call are consecutive, but for copies of the last.
Mischief Replacing(float x, std::byte y) {
  return [=](Repeater& kernel) {
    std::optional<Reply> reply = kernel.Run();
    const size_t count = kernel.y(0).size();
    if (!(InputAt<float>(kernel, 0) <= x && x <= InputAt<float>(kernel, count - 1))) return reply;
    for (size_t i = 0; i < count; ++i) {
      if (InputAt<float>(kernel, i) == x) kernel.y(0)[i] = y;
    }
    return reply;
  };
}

TEST(Prove, CountsTheOneWrongInputOfAllFloats) {
  const ProofResult outcome =
      ProveSpoilt(ClaimOf(kQuantize, "onnxruntime"), Replacing(1.2345678F, std::byte{0}));
  EXPECT_EQ(outcome.proof.checked, int64_t{1} << 32);
  EXPECT_EQ(outcome.proof.mismatches, 1);
  EXPECT_EQ(outcome.proof.ranges.at(0).first, "1.2345678");
  EXPECT_EQ(outcome.counterexamples.at(0).input.inputs.at("x").Floats(),
            std::vector<double>{1.2345678F});
}

TEST(Prove, AKnownDefectMustHoldThroughoutOrNotAtAll) {
  const Claim claim = ClaimOf(kQuantize, "pytorch-fbgemm");
  const Shard huge = {240, 256};  // From 2^95 to 2^97, where the framework wraps around to 0.
  const auto wraps = [](Repeater& kernel) {
    std::optional<Reply> reply = kernel.Run();
    if (InputAt<float>(kernel, 0) > 1e20F) std::ranges::fill(kernel.y(0), std::byte{0});
    return reply;
  };
  const Proof throughout = ProveSpoilt(claim, wraps, huge).proof;
  EXPECT_EQ(throughout.mismatches, 0);
  EXPECT_EQ(throughout.defect, "x86-wrap");
  EXPECT_EQ(throughout.either, 1 << 24);
  EXPECT_EQ(ProveSpoilt(claim, Replacing(0x1p96F, std::byte{0}), huge).proof.mismatches, 1);
}

TEST(Prove, FindsAFaultInOneLaneOrOnePlaceOfTheTail) {
  const Claim claim = ClaimOf(kRequantize, "tflite");
  for (const size_t lane : {0, 17, 63, 255}) {
    const auto in_lane = [=](int x, size_t i, size_t) { return x == 1500 && i % 256 == lane; };
    EXPECT_EQ(
        ProveSpoilt(ClaimOf(kRequantize, "tflite-single"), WrongWhere(in_lane)).proof.mismatches, 1)
        << lane;
  }
  const auto in_tail = [](int x, size_t i, size_t length) {
    return x == 0 && length % 16 == 5 && i + 1 == length;
  };
  EXPECT_EQ(ProveSpoilt(claim, WrongWhere(in_tail)).proof.mismatches, 1);
}

TEST(Prove, AnUnwrittenOutputIsWrong) {
  const auto idles = [](Repeater& kernel) {
    return InputAt<int16_t>(kernel, 0) == 20480 ? std::nullopt : kernel.Run();
  };
  EXPECT_EQ(ProveSpoilt(ClaimOf(kRequantize, "tflite"), idles).proof.mismatches, 256);
}

TEST(Prove, ShardsAndAResumedRunAddUpToTheWhole) {
  const Claim claim = ClaimOf(kRequantize, "tflite");
  const Mischief mischief =
      WrongWhere([](int x, size_t, size_t) { return x % 7 == 0 || x > 30000; });
  Bookmark halfway;
  const auto keep = [&](const Tally& done, size_t slices) {
    if (done.slices == slices / 2) halfway.done = done;
  };
  Report report;
  Record(ProveSpoilt(claim, mischief, {}, {.advance = keep}), report);
  const Proof& whole = report.Own<Proofs>().front();
  EXPECT_EQ(whole.mismatches, 4681 + 1 + 4285 + 2767);
  EXPECT_EQ(whole.ranges.size(), 1000);

  const auto second_half = [&](Repeater& kernel) {
    EXPECT_GE(InputAt<int16_t>(kernel, 0), kernel.y(0).size() > 511 ? 0 : -32768);
    return mischief(kernel);
  };
  const Proof resumed = ProveSpoilt(claim, second_half, {}, halfway).proof;
  EXPECT_EQ(std::pair(resumed.checked, resumed.mismatches),
            std::pair(whole.checked, whole.mismatches));

  std::pair<int64_t, int64_t> sums;
  for (size_t index = 1; index <= 3; ++index) {
    const Proof part = ProveSpoilt(claim, mischief, {index, 3}).proof;
    sums = {sums.first + part.checked, sums.second + part.mismatches};
  }
  EXPECT_EQ(sums, std::pair(int64_t{65536}, whole.mismatches));
}

TEST(Prove, DeclinedInputsLeaveItInconclusiveAndAnErrorFailsIt) {
  const auto verdict_on = [](const Reply& reply) {
    const auto replies = [&](Repeater& kernel) {
      return InputAt<int16_t>(kernel, 0) > 30000 ? reply : kernel.Run();
    };
    Report report = {.command = "prove"};
    Record(
        ProveSpoilt(ClaimOf(kRequantize, "tflite"), [](Repeater& kernel) { return kernel.Run(); }),
        report);
    EXPECT_EQ(report.verdict(), Verdict::kPass);
    Record(ProveSpoilt(ClaimOf(kRequantize, "tflite"), replies), report);
    return report.verdict();
  };
  EXPECT_EQ(verdict_on(Reply::Unsupported("too large")), Verdict::kInconclusive);
  EXPECT_EQ(verdict_on(Reply::Error("out of tiles")), Verdict::kFail);
}

TEST(Prove, TakesABodyAndATailEachByItsOwnArithmetic) {
  const Claim claim = ClaimOf(R"({"op": "requantize", "attrs": {"dtype": "int8"}, "inputs": {
      "x": {"dtype": "int8", "shape": [], "values": [0]}, "input_scale": 1, "output_scale": 32}})",
                              "tflite-optimized");
  const auto mismatches_of = [&](std::string_view own) {
    Subject subject;
    subject.implementations.push_back(
        std::make_unique<Scripted>([=](const Case& input, const Profile&) {
          return RightReply(input, *BuiltinProfile(own));
        }));
    return Prove(claim, subject, *subject.implementations[0], {.investigation = {.calls = 0}})
        .proof.mismatches;
  };
  EXPECT_EQ(mismatches_of("tflite-optimized"), 0);
  EXPECT_GT(mismatches_of("tflite"), 0);
  EXPECT_EQ(mismatches_of("tflite"),
            CompareProfiles(claim, *BuiltinProfile("tflite"), {}).proof.mismatches);
}

TEST(CompareProfiles, CountsWhatBruteForceDoes) {
  const Claim claim = ClaimOf(R"({"op": "quantize", "attrs": {"dtype": "int8"}, "inputs": {
      "x": {"dtype": "float16", "shape": [], "values": [0]}, "scale": 0.1}})",
                              "tflite");
  const Case all = reference::CaseWithInputs(claim.function, reference::EveryInput(claim.function));
  const auto outputs_under = [&](const Profile& profile) {
    return std::get<Expectation>(reference::Expect(all, profile)).outputs.front();
  };
  const ExpectedTensor a = outputs_under(*claim.profile);
  const ExpectedTensor b = outputs_under(*BuiltinProfile("onnx"));
  int64_t defined = 0;
  int64_t differing = 0;
  for (size_t i = 0; i < a.value.size(); ++i) {
    if (a.allowed[i] == Allowed::kUndefined || b.allowed[i] == Allowed::kUndefined) continue;
    ++defined;
    differing += SameElement(a.value, b.value, i) ? 0 : 1;
  }
  const Proof proof = CompareProfiles(claim, *BuiltinProfile("onnx"), {}).proof;
  EXPECT_GT(differing, 0);
  EXPECT_EQ(proof.checked, defined);
  EXPECT_EQ(proof.mismatches, differing);
}

}  // namespace
}  // namespace qverify::proof
