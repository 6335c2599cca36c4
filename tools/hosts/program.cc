#include "tools/hosts/program.h"

#include <bit>
#include <mutex>
#include <utility>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/hosts/conversation.h"
#include "tools/hosts/library_command.h"
#include "tools/hosts/question.h"
#include "tools/hosts/shared_files.h"
#include "tools/hosts/supports.h"
#include "tools/hosts/taken_cases.h"

namespace qverify::hosts {
namespace {

constexpr size_t kFewestSharedElements = 4096;

class Program : public Implementation {
 public:
  Program(std::vector<std::string> command, HostSettings settings, bool takes_invalid,
          const Program* original = nullptr)
      : original_(original),
        command_(std::move(command)),
        settings_(std::move(settings)),
        conversation_(command_, settings_),
        takes_invalid_(takes_invalid) {
    const std::string greeting = conversation_.Start();
    takes_files_ = OffersFiles(greeting);
    introduction_ = IntroductionIn(greeting);
    const std::string declaration = SupportsToml(greeting);
    if (!declaration.empty()) supports_ = ParseSupports(declaration, "its greeting");
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the regular expressions on its way are constants.
  ~Program() override {
    std::optional<Reply> ending = original_ != nullptr ? conversation_.Finish() : std::nullopt;
    if (!ending) return;
    const std::scoped_lock lock(original_->mutex_);
    original_->bad_exit_of_twin_ = std::move(ending);
  }

  std::string name() const override { return settings_.name; }
  bool is_outside() const override { return true; }
  std::optional<Supports> supports() const override { return supports_; }
  Introduction introduction() const override { return introduction_; }

  Reply Run(const Case& input, const Profile& profile) const override {
    const Question question = Pose(input, profile);
    const std::scoped_lock lock(mutex_);
    Reply reply = Ask(question, input.outputs());
    if (reply.kind == Reply::Kind::kOutputs) taken_.Add(question, input.outputs());
    return reply;
  }

  std::unique_ptr<Repeater> Repeat(const Case& input, const Profile& profile) const override {
    // A request has one output_file.
    if (!takes_files_ || input.scales_blocks() ||
        DataOf(input.data()).size() < kFewestSharedElements)
      return nullptr;
    return RepeatThroughFiles(Pose(input, profile), input.outputs().front(),
                              [this, wanted = input.outputs()](const Question& question) {
                                const std::scoped_lock lock(mutex_);
                                return conversation_.Ask(question, wanted);
                              });
  }

  // A program that offers no files may well drive one board.
  std::unique_ptr<Implementation> Twin() const override {
    return takes_files_ ? std::make_unique<Program>(command_, settings_, takes_invalid_, this)
                        : nullptr;
  }

  Reply DumpModel(const Attrs& files) const override {
    const std::scoped_lock lock(mutex_);
    return conversation_.Ask({.input = {std::string(kModelRequest), files}}, {});
  }

  void Restart() const override {
    const std::scoped_lock lock(mutex_);
    conversation_.Restart();
  }

  std::optional<Reply> Finish() const override {
    const std::scoped_lock lock(mutex_);
    const std::optional<Reply> own = conversation_.Finish();
    return own ? own : bad_exit_of_twin_;
  }

  std::optional<Reply> RunInvalid(const CaseData& invalid, const Profile& profile) const override {
    if (!takes_invalid_) return std::nullopt;
    const Question question = PoseInvalid(invalid, profile);
    const std::scoped_lock lock(mutex_);
    return Ask(question, {});
  }

 private:
  // A refusal is believed only while the program still takes what it took. That is tested after 1,
  // 2, 4, ... refusals in a row, so that a search through many costs little more.
  Reply Ask(const Question& question, const std::vector<OutputSpec>& wanted) const {
    Reply reply = conversation_.Ask(question, wanted);
    refusals_ = reply.kind == Reply::Kind::kUnsupported ? refusals_ + 1 : 0;
    if (refusals_ == 0 || Interrupted()) return reply;
    if (taken_.Has(question)) return Inconsistent(std::move(reply));
    const TakenCases::Sample* earlier =
        std::has_single_bit(refusals_) ? taken_.Next(question.input.op) : nullptr;
    if (earlier == nullptr) return reply;
    Reply again = conversation_.Ask(earlier->question, earlier->outputs);
    if (again.kind == Reply::Kind::kOutputs || Interrupted()) return reply;
    if (again.kind == Reply::Kind::kUnsupported) return Inconsistent(std::move(again));
    again.message += ", on a case that it took earlier, and was asked again after this one";
    return again;
  }

  Reply Inconsistent(Reply refusal) const {
    refusals_ = 0;
    conversation_.Restart();
    refusal.kind = Reply::Kind::kInconsistent;
    refusal.message = "it now declines a case that it took earlier: " + refusal.message;
    return refusal;
  }

  const Program* original_;  // Of a twin.
  std::vector<std::string> command_;
  HostSettings settings_;
  mutable std::mutex mutex_;
  mutable Conversation conversation_;
  mutable TakenCases taken_;
  mutable size_t refusals_ = 0;  // In a row.
  mutable std::optional<Reply> bad_exit_of_twin_;
  bool takes_invalid_;
  bool takes_files_ = false;
  std::optional<Supports> supports_;
  Introduction introduction_;
};

}  // namespace

std::unique_ptr<Implementation> HostProgram(std::vector<std::string> command,
                                            HostSettings settings) {
  return std::make_unique<Program>(std::move(command), std::move(settings), /*takes_invalid=*/true);
}

std::unique_ptr<Implementation> HostLibrary(const std::string& path, HostSettings settings) {
  if (path.empty()) throw InputError("the path of the library is empty");
  // Without a slash, dlopen() would search the system's folders.
  const std::filesystem::path library = std::filesystem::absolute(settings.folder / path);
  return std::make_unique<Program>(LibraryCommand(library), std::move(settings),
                                   /*takes_invalid=*/false);
}

}  // namespace qverify::hosts
