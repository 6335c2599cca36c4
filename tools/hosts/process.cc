#include "tools/hosts/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <map>
#include <system_error>
#include <utility>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/hosts/sanitizer_report.h"

namespace qverify::hosts {
namespace {

// Enough is kept to hold a sanitizer's whole report. Of any other log, only the end is shown.
constexpr size_t kLogBytes = size_t{1} << 15;
constexpr size_t kLogBytesShown = 2000;

// Beyond this many bytes of log lines for one case, the output counts as endless.
constexpr size_t kMostLogged = size_t{1} << 26;

// A descendant may keep the pipes open, so an exit is looked for this often.
constexpr double kTick = 0.05;

class Deadline {
 public:
  explicit Deadline(double seconds) : seconds_(seconds) {}

  double left() const {
    return seconds_ -
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

[[noreturn]] void FailWith(std::string_view what, int error) {
  throw InputError(what, std::generic_category().message(error));
}

void MakePipe(Descriptor& read_end, Descriptor& write_end) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailWith("cannot make a pipe", errno);
  read_end.Reset(ends[0]);
  write_end.Reset(ends[1]);
}

struct Launch {
  std::vector<std::string> command;
  std::string folder;
  pid_t group;                 // 0 for a new one.
  std::array<int, 3> streams;  // Its standard input, output and error; -1 closes one.
};

// Runs between fork() and exec(), where nothing may allocate or lock.
[[noreturn]] void Become(const Launch& launch, char* const* arguments, int report) {
  const rlimit no_core = {0, 0};
  setpgid(0, launch.group);
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGPIPE, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) {
    if (dup2(launch.streams[stream], stream) < 0) close(stream);
  }
  if (launch.folder.empty() || chdir(launch.folder.c_str()) == 0) execvp(arguments[0], arguments);
  const int error = errno;
  _exit(write(report, &error, sizeof error) > 0 ? 127 : 126);
}

pid_t Spawn(Launch launch) {
  std::vector<char*> arguments(launch.command.size() + 1);
  std::ranges::transform(launch.command, arguments.begin(),
                         [](std::string& word) { return word.data(); });
  Descriptor verdict;
  Descriptor report;
  MakePipe(verdict, report);
  const pid_t pid = fork();
  if (pid < 0) FailWith("cannot make a process", errno);
  if (pid == 0) Become(launch, arguments.data(), report.get());
  // exec() closes the pipe, so it carries something only if that failed.
  report.Reset();
  int error = 0;
  if (read(verdict.get(), &error, sizeof error) <= 0) return pid;
  waitpid(pid, nullptr, 0);
  FailWith("cannot run '" + Printable(launch.command.front()) + "'", error);
}

// Appends what is there to read. Closes the descriptor at the end of the stream.
size_t ReadSome(Descriptor& from, std::string& text) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = from.get() < 0 ? -1 : read(from.get(), buffer.data(), buffer.size());
  if (count == 0) from.Reset();
  if (count <= 0) return 0;
  text.append(buffer.data(), count);
  return count;
}

std::string SignalName(int signal) {
  static const std::map<int, const char*> kNames = {{SIGSEGV, "SIGSEGV (a segmentation fault)"},
                                                    {SIGABRT, "SIGABRT (an abort)"},
                                                    {SIGFPE, "SIGFPE (an arithmetic fault)"},
                                                    {SIGILL, "SIGILL (an illegal instruction)"},
                                                    {SIGBUS, "SIGBUS (a bus error)"},
                                                    {SIGKILL, "SIGKILL"},
                                                    {SIGTERM, "SIGTERM"},
                                                    {SIGTRAP, "SIGTRAP"}};
  return kNames.contains(signal) ? kNames.at(signal) : fmt::format("signal {}", signal);
}

}  // namespace

void Descriptor::Reset(int fd) {
  if (fd_ >= 0) close(fd_);
  fd_ = fd;
}

Process::Process(const std::vector<std::string>& command, const std::filesystem::path& folder) {
  // Writing to a child that has ended must not end us.
  std::signal(SIGPIPE, SIG_IGN);
  Descriptor held;
  std::array<Descriptor, 3> streams;
  MakePipe(held, lifeline_);
  MakePipe(streams[0], input_);
  MakePipe(output_, streams[1]);
  MakePipe(errors_, streams[2]);
  for (const Descriptor* own : {&input_, &output_, &errors_})
    fcntl(own->get(), F_SETFL, O_NONBLOCK);
  keeper_ = Spawn({{"/bin/sh", "-c", "read -r _; kill -s KILL 0"}, "", 0, {held.get(), -1, -1}});
  try {
    child_ = Spawn({command,
                    folder.string(),
                    keeper_,
                    {streams[0].get(), streams[1].get(), streams[2].get()}});
  } catch (...) {
    Stop();
    throw;
  }
}

Process::~Process() { Stop(); }

void Process::Stop() {
  kill(-keeper_, SIGKILL);
  waitpid(keeper_, nullptr, 0);
  if (child_ < 0 || status_) return;
  kill(child_, SIGKILL);  // It may have left the group.
  waitpid(child_, nullptr, 0);
}

bool Process::HasExited() {
  int status = 0;
  if (!status_ && waitpid(child_, &status, WNOHANG) == child_) status_ = status;
  return status_.has_value();
}

void Process::Log(std::string_view text) {
  log_ += text.substr(text.size() - std::min(text.size(), kLogBytes));
  log_.erase(0, log_.size() - std::min(log_.size(), kLogBytes));
}

// Reads no more than a pipe holds, since the child may go on writing for ever.
void Process::ReadErrors() {
  std::string text;
  ReadSome(errors_, text);
  Log(text);
}

void Process::Send(std::string_view& unsent) {
  const ssize_t count = write(input_.get(), unsent.data(), unsent.size());
  if (count > 0) unsent.remove_prefix(count);
  was_refused_ = count < 0 && errno == EPIPE;
  if (was_refused_) unsent = {};
}

// Reading and writing go on together, or two full pipes could block each other.
void Process::Pump(double seconds, std::string_view& unsent) {
  std::array<pollfd, 3> streams = {{{unsent.empty() ? -1 : input_.get(), POLLOUT},
                                    {output_.get(), POLLIN},
                                    {errors_.get(), POLLIN}}};
  if (poll(streams.data(), streams.size(), static_cast<int>(1000 * seconds) + 1) <= 0) return;
  if (streams[0].revents != 0) Send(unsent);
  if (streams[1].revents != 0) received_ += ReadSome(output_, pending_);
  if (streams[2].revents != 0) ReadErrors();
}

// Moves whole log lines out of `pending_`, and all but the first bytes of an unfinished one.
void Process::SkipLogLines() {
  if (pending_.starts_with('{')) return;
  size_t brace = pending_.find('{', 1);
  while (brace != std::string::npos && pending_[brace - 1] != '\n')
    brace = pending_.find('{', brace + 1);
  const size_t skipped = brace != std::string::npos ? brace : pending_.rfind('\n') + 1;
  Log(std::string_view(pending_).substr(0, skipped));
  pending_.erase(0, skipped);
  if (brace == std::string::npos && pending_.size() > kLogBytes) pending_.resize(kLogBytes);
}

std::optional<std::string> Process::NextReply() {
  SkipLogLines();
  if (!pending_.starts_with('{')) return std::nullopt;
  const size_t end = pending_.find('\n', searched_);
  searched_ = end == std::string::npos ? pending_.size() : 0;
  if (end == std::string::npos) return std::nullopt;
  std::string reply = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return reply;
}

Process::Answer Process::Exchange(std::string_view request, double seconds, size_t longest) {
  const std::string line = std::string(request) + '\n';
  std::string_view unsent = line;
  const Deadline deadline(seconds);
  received_ = 0;
  while (true) {
    const size_t before = received_;
    const bool had_ended = output_.get() < 0 || HasExited();
    // A reply counts only once the request is out, so the next request starts on a line of its own.
    std::optional<std::string> reply = unsent.empty() || had_ended ? NextReply() : std::nullopt;
    if (reply)
      return {reply->size() > longest ? Event::kTooLong : Event::kReply, std::move(*reply)};
    const bool is_endless = received_ > longest + kMostLogged;
    if (is_endless || (pending_.starts_with('{') && pending_.size() > longest))
      return {Event::kTooLong, pending_};
    if (Interrupted()) return {Event::kInterrupted};
    if (deadline.left() <= 0) return {Event::kTimedOut, pending_};
    Pump(had_ended ? 0 : std::min(deadline.left(), kTick), unsent);
    if (had_ended && received_ == before) return {Event::kEnded, pending_};
  }
}

void Process::AskToExit(double seconds) {
  input_.Reset();
  std::string_view nothing;
  const Deadline soonest(kSecondsToExit);
  const Deadline latest(seconds);
  while (!HasExited() && (Interrupted() ? soonest : latest).left() > 0) {
    Pump(0, nothing);
    SkipLogLines();
    if (pending_.starts_with('{')) pending_.clear();
  }
}

bool Process::HasReadInput() const {
  int unread = 0;
  return !was_refused_ && ioctl(input_.get(), FIONREAD, &unread) == 0 && unread == 0;
}

std::string Process::HowItEnded() {
  AskToExit(kSecondsToExit);
  if (!status_) return "closed its standard output";
  if (WIFSIGNALED(*status_)) return "was ended by " + SignalName(WTERMSIG(*status_));
  return fmt::format("exited with status {}", WEXITSTATUS(*status_));
}

std::string Process::TakeLog() {
  ReadErrors();
  const std::string log = std::exchange(log_, "");
  if (CauseIn(log).find("Sanitizer: ") != std::string::npos) return ReportIn(log);
  return log.substr(log.size() - std::min(log.size(), kLogBytesShown));
}

}  // namespace qverify::hosts
