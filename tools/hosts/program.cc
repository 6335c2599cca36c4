#include "tools/hosts/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "core/text.h"
#include "tools/hosts/fuzzer.h"
#include "tools/hosts/library.h"
#include "tools/hosts/process.h"
#include "tools/hosts/question.h"
#include "tools/hosts/shared_files.h"
#include "tools/hosts/supports.h"

namespace qverify::hosts {
namespace {

using Clock = std::chrono::steady_clock;
using Event = Process::Event;
using Kind = Reply::Kind;

constexpr size_t kSpareReplyBytes = 1 << 20;
constexpr size_t kReplyBytesForEachElement = 64;
constexpr size_t kFewestSharedElements = 4096;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string WithLog(const std::string& problem, std::string log) {
  while (log.ends_with('\n')) log.pop_back();
  std::ranges::replace(log, '\n', '|');
  return log.empty() ? problem : fmt::format("{}; it said: {}", problem, log);
}

// Keeps one process answering, and starts another whenever that one is lost.
class Conversation {
 public:
  Conversation(std::vector<std::string> command, const HostSettings& settings)
      : command_(std::move(command)),
        folder_(settings.folder),
        timeout_(settings.timeout.value_or(kDefaultTimeout)),
        start_timeout_(settings.start_timeout.value_or(std::max(10.0, 3 * timeout_))) {}

  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() { Restart(); }

  // Returns the reply to the greeting, if there is one. Throws InputError if it cannot start.
  std::string Start() {
    process_.emplace(command_, folder_);
    if (!greets_) return "";
    const Clock::time_point start = Clock::now();
    const Process::Answer answer =
        process_->Exchange(GreetingJson(NextId()), start_timeout_, kSpareReplyBytes);
    if (answer.event == Event::kReply || answer.event == Event::kInterrupted) {
      has_answered_ = true;
      return answer.line;
    }
    const bool has_ended = answer.event == Event::kEnded;
    if (!process_->HasReadInput() && answer.event != Event::kTooLong) {
      const std::string problem =
          has_ended
              ? fmt::format("it {} before it read a request", process_->HowItEnded())
              : fmt::format("it read no request within {} s (--start-timeout)", start_timeout_);
      throw InputError("cannot start", WithLog(problem, process_->TakeLog()));
    }
    // It has read the greeting, and cannot cope with that. It may still cope with cases.
    greets_ = false;
    time_to_start_ = has_ended ? 0.5 + 3 * SecondsSince(start) : 0;
    process_.reset();
    return "";
  }

  void Restart() {
    if (process_) process_->AskToExit();
    process_.reset();
    is_patient_ = true;
  }

  Reply Ask(Question question, const std::vector<OutputSpec>& wanted) {
    if (!is_patient_ && !has_answered_) return Reply::Unsupported("it has never answered");
    double limit = Limit();
    try {
      if (!process_) {
        Start();
        limit += time_to_start_;
      }
      if (!process_) Start();
    } catch (const InputError& error) {
      process_.reset();
      return {Kind::kCrash, {}, error.what()};
    }
    question.id = NextId();
    size_t longest = kSpareReplyBytes;
    for (const OutputSpec& output : wanted)
      longest += kReplyBytesForEachElement * ElementCount(output.shape);
    const Clock::time_point start = Clock::now();
    const Process::Answer answer = process_->Exchange(RequestJson(question), limit, longest);
    if (answer.event == Event::kReply) slowest_ = std::max(slowest_, SecondsSince(start));
    Reply reply = answer.event == Event::kReply
                      ? ParseReply(answer.line, question.id, wanted, folder_)
                      : Mishap(answer, limit);
    reply.log = process_->TakeLog();
    has_hung_ = has_hung_ || reply.kind == Kind::kHang;
    has_answered_ = has_answered_ || reply.kind != Kind::kHang;
    is_patient_ = !has_hung_;
    // After anything but a proper reply, its state and its place in the stream are unknown.
    if (answer.event != Event::kReply || reply.kind > Kind::kError) process_.reset();
    return reply;
  }

 private:
  std::string NextId() { return std::to_string(next_id_++); }

  // Once it has hung, the verdict is certain, and waiting in full again would only be slow.
  double Limit() const {
    return is_patient_ ? timeout_ : std::min(timeout_, std::max(0.25, 20 * slowest_));
  }

  Reply Mishap(const Process::Answer& answer, double limit) {
    if (answer.event == Event::kInterrupted) return Reply::Unsupported("interrupted");
    if (answer.event == Event::kEnded) return {Kind::kCrash, {}, "it " + process_->HowItEnded()};
    if (answer.event == Event::kTooLong) {
      return {Kind::kMalformed,
              {},
              "its output is far longer than any reply, and was cut off: " + Quoted(answer.line)};
    }
    std::string message = fmt::format("no reply within {:.3g} s", limit);
    if (answer.line.starts_with('{')) {
      message += "; a reply was begun, but has no line end";
    } else if (!has_answered_) {
      message += "; check that it flushes its output after each line";
    }
    return {Kind::kHang, {}, message};
  }

  std::vector<std::string> command_;
  std::filesystem::path folder_;
  double timeout_;
  double start_timeout_;
  std::optional<Process> process_;
  uint64_t next_id_ = 0;
  bool greets_ = true;
  double time_to_start_ = 0;  // What its first case may take besides, if it is not greeted.
  double slowest_ = 0;
  bool has_answered_ = false;
  bool has_hung_ = false;
  bool is_patient_ = true;  // The next case gets the whole timeout.
};

class Program : public Implementation {
 public:
  Program(std::vector<std::string> command, HostSettings settings, bool takes_invalid)
      : command_(std::move(command)),
        settings_(std::move(settings)),
        conversation_(command_, settings_),
        takes_invalid_(takes_invalid) {
    const std::string greeting = conversation_.Start();
    takes_files_ = OffersFiles(greeting);
    introduction_ = IntroductionIn(greeting);
    const std::string declaration = SupportsToml(greeting);
    if (!declaration.empty()) supports_ = ParseSupports(declaration, "its greeting");
  }

  std::string name() const override { return settings_.name; }
  bool is_outside() const override { return true; }
  std::optional<Supports> supports() const override { return supports_; }
  Introduction introduction() const override { return introduction_; }

  Reply Run(const Case& input, const Profile& profile) const override {
    Question question = Pose(input, profile);
    const std::scoped_lock lock(mutex_);
    return conversation_.Ask(std::move(question), input.outputs());
  }

  std::unique_ptr<Repeater> Repeat(const Case& input, const Profile& profile) const override {
    if (!takes_files_ || input.data().inputs.at("x").size() < kFewestSharedElements) return nullptr;
    return RepeatThroughFiles(Pose(input, profile), input.outputs().front(),
                              [this, wanted = input.outputs()](const Question& question) {
                                const std::scoped_lock lock(mutex_);
                                return conversation_.Ask(question, wanted);
                              });
  }

  // A program that offers no files may well drive one board.
  std::unique_ptr<Implementation> Twin() const override {
    return takes_files_ ? std::make_unique<Program>(command_, settings_, takes_invalid_) : nullptr;
  }

  void Restart() const override {
    const std::scoped_lock lock(mutex_);
    conversation_.Restart();
  }

  std::optional<Reply> RunInvalid(const CaseData& invalid, const Profile& profile) const override {
    if (!takes_invalid_) return std::nullopt;
    Question question = PoseInvalid(invalid, profile);
    const std::scoped_lock lock(mutex_);
    return conversation_.Ask(std::move(question), {});
  }

 private:
  std::vector<std::string> command_;
  HostSettings settings_;
  mutable std::mutex mutex_;
  mutable Conversation conversation_;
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
  // Only the fuzzer has the sanitizers' functions, which an instrumented library calls.
  const std::filesystem::path host =
      IsInstrumented(library) ? RequireFuzzer(Quoted(path) + ", which is built for fuzzing,")
                              : std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> command = {host.string(), std::string(kLibraryCommand),
                                      library.string()};
  return std::make_unique<Program>(std::move(command), std::move(settings),
                                   /*takes_invalid=*/false);
}

}  // namespace qverify::hosts
