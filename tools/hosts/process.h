#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::hosts {

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Reset(); }

  int get() const { return fd_; }  // -1 once it is closed.
  void Reset(int fd = -1);

 private:
  int fd_ = -1;
};

// A child that answers lines. It and its descendants end with this object, or with this process
// however that ends, unless they leave their process group on purpose.
class Process {
 public:
  static constexpr double kSecondsToExit = 0.5;

  enum class Event : uint8_t { kReply, kEnded, kTimedOut, kTooLong, kInterrupted };

  struct Answer {
    Event event;
    std::string line;  // The reply, or as much of one as there was.
  };

  // Throws InputError if the program cannot be run.
  Process(const std::vector<std::string>& command, const std::filesystem::path& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Sends a line, and waits for one that starts with '{' and has at most `longest` bytes.
  Answer Exchange(std::string_view request, double seconds, size_t longest);

  // Closes its input, and gives it that long to exit by itself. An interrupt leaves it only
  // kSecondsToExit.
  void AskToExit(double seconds);

  // Whether it has exited with a status other than 0, or was ended by a signal.
  bool HasFailed() const { return status_.value_or(0) != 0; }

  // Whether it has read all of the last request.
  bool HasReadInput() const;

  // After kEnded. For example "was ended by SIGSEGV".
  std::string HowItEnded();

  // The end of its standard error and of its log lines, since the last call; or a sanitizer's
  // report, if they hold one.
  std::string TakeLog();

 private:
  void Stop();
  bool HasExited();
  void Pump(double seconds, std::string_view& unsent);
  void Send(std::string_view& unsent);
  void ReadErrors();
  void SkipLogLines();
  std::optional<std::string> NextReply();
  void Log(std::string_view text);

  pid_t keeper_ = -1;  // Leads the process group, and ends it when `lifeline_` closes.
  pid_t child_ = -1;
  std::optional<int> status_;
  Descriptor lifeline_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string pending_;       // Output that has been read, but not yet taken.
  size_t searched_ = 0;       // How much of that is known to hold no line end.
  size_t received_ = 0;       // Bytes of output since the last request.
  bool was_refused_ = false;  // Its input was closed before the request was in.
  std::string log_;
};

}  // namespace qverify::hosts
