#include "tools/hosts/conversation.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/hosts/sanitizer_report.h"

namespace qverify::hosts {
namespace {

using Clock = std::chrono::steady_clock;
using Event = Process::Event;
using Kind = Reply::Kind;

constexpr size_t kSpareReplyBytes = 1 << 20;
constexpr size_t kReplyBytesForEachElement = 64;

// A sanitizer may look for leaks for a while. A program that outlasts this is ended, and not
// blamed.
constexpr double kMostSecondsToFinish = 60;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string WithLog(const std::string& problem, std::string log) {
  while (log.ends_with('\n')) log.pop_back();
  std::ranges::replace(log, '\n', '|');
  return log.empty() ? problem : fmt::format("{}; it said: {}", problem, log);
}

}  // namespace

Conversation::Conversation(std::vector<std::string> command, const HostSettings& settings)
    : command_(std::move(command)),
      folder_(settings.folder),
      timeout_(settings.timeout.value_or(kDefaultTimeout)),
      is_timeout_given_(settings.timeout.has_value()),
      start_timeout_(settings.start_timeout.value_or(std::max(10.0, 3 * timeout_))) {}

std::string Conversation::Start() {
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
        has_ended ? fmt::format("it {} before it read a request", process_->HowItEnded())
                  : fmt::format("it read no request within {} s (--start-timeout)", start_timeout_);
    throw InputError("cannot start", WithLog(problem, process_->TakeLog()));
  }
  // It has read the greeting, and cannot cope with that. It may still cope with cases.
  greets_ = false;
  time_to_start_ = has_ended ? 0.5 + 3 * SecondsSince(start) : 0;
  process_.reset();
  return "";
}

void Conversation::End(double seconds) {
  if (!process_) return;
  process_->AskToExit(seconds);
  // The signal may be what ended it.
  if (process_->HasFailed() && !bad_exit_ && !Interrupted()) {
    bad_exit_ = Reply{.kind = Kind::kCrash,
                      .message = "it " + process_->HowItEnded() + " after its last reply",
                      .log = process_->TakeLog()};
  }
  process_.reset();
}

void Conversation::Restart() {
  End(Process::kSecondsToExit);
  is_patient_ = true;
}

std::optional<Reply> Conversation::Finish() {
  End(std::min(timeout_, kMostSecondsToFinish));
  return std::exchange(bad_exit_, std::nullopt);
}

Reply Conversation::Ask(Question question, const std::vector<OutputSpec>& wanted) {
  if (!is_patient_ && !has_answered_) return Reply::Unsupported("it has never answered");
  double limit = Limit(question, wanted);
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
  // The program could read any file itself, so its reply may name any.
  Reply reply = answer.event == Event::kReply
                    ? ParseReply(answer.line, question.id, wanted, {folder_, "/"})
                    : Mishap(answer, limit);
  reply.log = process_->TakeLog();
  if (const std::string access = BadAccessIn(reply.log);
      reply.kind == Kind::kCrash && !access.empty()) {
    reply.kind = Kind::kMemory;
    reply.message = access;
  }
  has_hung_ = has_hung_ || reply.kind == Kind::kHang;
  has_answered_ = has_answered_ || reply.kind != Kind::kHang;
  is_patient_ = !has_hung_;
  // After anything but a proper reply, its state and its place in the stream are unknown.
  if (answer.event != Event::kReply || reply.kind > Kind::kError) process_.reset();
  return reply;
}

// Once it has hung, the verdict is certain, and waiting in full again would only be slow. A large
// case gets longer, unless the user has set the timeout.
double Conversation::Limit(const Question& question, const std::vector<OutputSpec>& wanted) const {
  constexpr double kElementsOfASmallCase = 4096;
  constexpr double kMostTimesAsLong = 6;
  constexpr double kSecondsForAModel = 900;
  if (question.input.op == kModelRequest) return is_timeout_given_ ? timeout_ : kSecondsForAModel;
  size_t elements = wanted.empty() ? 0 : ElementCount(wanted.front().shape);
  for (const auto& entry : question.input.inputs)
    elements = std::max(elements, entry.second.size());
  const double size =
      std::clamp(static_cast<double>(elements) / kElementsOfASmallCase, 1.0, kMostTimesAsLong);
  const double whole = is_timeout_given_ ? timeout_ : size * timeout_;
  return is_patient_ ? whole : std::min(whole, size * std::max(0.25, 20 * slowest_));
}

Reply Conversation::Mishap(const Process::Answer& answer, double limit) {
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

}  // namespace qverify::hosts
