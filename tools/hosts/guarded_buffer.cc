#include "tools/hosts/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <new>
#include <vector>

#include "core/formats/wire.h"
#include "core/support/text.h"

namespace qverify::hosts {
namespace {

// Wide enough for an index that is off by a row, or by a whole image.
constexpr size_t kGuardBytes = size_t{1} << 22;

// Only the host's one thread changes these, and never while a kernel runs.
std::vector<const GuardedBuffer*> live_buffers;
int reply_fd = -1;

std::string FaultLine(const std::string& message) {
  return ReplyJson({Reply::Kind::kMemory, {}, message}, "") + '\n';
}

// For a fault elsewhere it returns, the instruction faults again, and the process ends as usual.
void OnFault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  for (const GuardedBuffer* buffer : live_buffers) {
    const std::string* reply = buffer->ReplyFor(static_cast<const std::byte*>(info->si_addr));
    if (reply != nullptr) _exit(write(reply_fd, reply->data(), reply->size()) > 0 ? 1 : 2);
  }
}

}  // namespace

void ReportMemoryFaultsTo(int fd) {
  reply_fd = fd;
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGSEGV, &action, nullptr);
}

GuardedBuffer::GuardedBuffer(const std::string& name, size_t size, size_t element, Place place,
                             std::byte filling)
    : filling_(filling),
      name_(Quoted(name)),
      before_reply_(FaultLine("it went before the start of " + name_)),
      inside_reply_(FaultLine("it wrote to the input " + name_)),
      after_reply_(FaultLine("it went past the end of " + name_)) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t misalignment = element * (1 + 2 * (live_buffers.size() % 4));
  const size_t room = (size + misalignment + page - 1) / page * page;
  void* start =
      mmap(nullptr, room + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(start), room + 2 * kGuardBytes};
  pages_ = mapping_.subspan(kGuardBytes, room);
  mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE);
  std::ranges::fill(pages_, filling);
  const std::array<size_t, 3> offsets = {room - size, 0, misalignment};
  bytes_ = pages_.subspan(offsets[static_cast<size_t>(place)], size);
  live_buffers.push_back(this);
}

GuardedBuffer::~GuardedBuffer() {
  std::erase(live_buffers, this);
  munmap(mapping_.data(), mapping_.size());
}

void GuardedBuffer::MakeReadOnly() { mprotect(pages_.data(), pages_.size(), PROT_READ); }

std::string GuardedBuffer::Damage() const {
  const auto is_changed = [&](std::byte byte) { return byte != filling_; };
  if (std::any_of(pages_.data(), bytes_.data(), is_changed))
    return "it went before the start of " + name_;
  if (std::any_of(bytes_.data() + bytes_.size(), pages_.data() + pages_.size(), is_changed)) {
    return "it went past the end of " + name_;
  }
  return "";
}

const std::string* GuardedBuffer::ReplyFor(const std::byte* address) const {
  const std::less<> is_before;
  if (is_before(address, mapping_.data()) || !is_before(address, mapping_.data() + mapping_.size()))
    return nullptr;
  if (is_before(address, bytes_.data())) return &before_reply_;
  return is_before(address, bytes_.data() + bytes_.size()) ? &inside_reply_ : &after_reply_;
}

}  // namespace qverify::hosts
