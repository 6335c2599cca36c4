#include "tools/hosts/guarded_buffer.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <functional>
#include <new>
#include <ranges>
#include <vector>

#include "core/formats/wire.h"
#include "core/support/text.h"

namespace qverify::hosts {
namespace {

// Wide enough for an index that is off by a row, or by a whole image.
constexpr size_t kGuardBytes = size_t{1} << 22;

// These change only between the kernel's own steps, never while it touches a buffer.
std::vector<const GuardedBuffer*> live_buffers;
int reply_fd = -1;
std::string reply_line;  // With '@' in place of its message.
struct sigaction earlier_action;

// The processor tells a handler which kind of access faulted.
bool WasWrite(const ucontext_t& context) {
#ifdef __aarch64__
  // The records of the context each start with a magic number and their size. One has the
  // exception's syndrome, whose bit 6 is "write, not read".
  constexpr uint32_t kSyndromeMagic = 0x45535201;
  struct {
    uint32_t magic;
    uint32_t size;
    uint64_t syndrome;
  } record = {};
  for (const unsigned char* at = context.uc_mcontext.__reserved;; at += record.size) {
    std::memcpy(&record, at, sizeof record);
    if (record.magic == kSyndromeMagic) return (record.syndrome & 0x40) != 0;
    if (record.size == 0) return false;
  }
#else
  return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0;
#endif
}

// For a fault elsewhere it returns, the instruction faults again, and the process ends as usual.
void OnFault(int /*signal*/, siginfo_t* info, void* context) {
  for (const GuardedBuffer* buffer : live_buffers) {
    const auto* address = static_cast<const std::byte*>(info->si_addr);
    if (!buffer->Guards(address)) continue;
    const std::string_view line = reply_line;
    const size_t gap = line.find('@');
    const GuardedBuffer::Message message =
        buffer->Describe(address, WasWrite(*static_cast<ucontext_t*>(context)));
    for (const std::string_view part :
         {line.substr(0, gap), std::string_view(message.data()), line.substr(gap + 1)}) {
      if (write(reply_fd, part.data(), part.size()) < 0) _exit(2);
    }
    _exit(1);
  }
  sigaction(SIGSEGV, &earlier_action, nullptr);
}

}  // namespace

void ReportMemoryFaultsTo(int fd) {
  reply_fd = fd;
  reply_line = ReplyJson({Reply::Kind::kMemory, {}, "@"}, "") + '\n';
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_action);
}

GuardedBuffer::GuardedBuffer(const std::string& name, size_t size, size_t element, Place place,
                             std::byte filling)
    : filling_(filling), name_(Quoted(name)) {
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
  // The farthest byte says by how much the buffer is too small.
  const auto before = pages_.first(bytes_.data() - pages_.data());
  const auto after = pages_.subspan(before.size() + bytes_.size()) | std::views::reverse;
  if (const auto found = std::ranges::find_if(before, is_changed); found != before.end())
    return Describe(&*found, /*is_write=*/true).data();
  if (const auto found = std::ranges::find_if(after, is_changed); found != after.end())
    return Describe(&*found, /*is_write=*/true).data();
  return "";
}

bool GuardedBuffer::Guards(const std::byte* address) const {
  const std::less<> is_before;
  return !is_before(address, mapping_.data()) &&
         is_before(address, mapping_.data() + mapping_.size());
}

GuardedBuffer::Message GuardedBuffer::Describe(const std::byte* address, bool is_write) const {
  Message message = {};
  const ptrdiff_t offset = address - bytes_.data();
  if (offset >= 0 && offset < std::ssize(bytes_)) {
    fmt::format_to_n(message.data(), message.size() - 1, "it wrote to the input {}, at byte {}",
                     name_, offset);
    return message;
  }
  const ptrdiff_t distance = offset < 0 ? -offset : offset - std::ssize(bytes_) + 1;
  fmt::format_to_n(message.data(), message.size() - 1,
                   "it {} {} of {}, by {} byte{}; the buffer has {}", is_write ? "wrote" : "read",
                   offset < 0 ? "before the start" : "past the end", name_, distance,
                   distance == 1 ? "" : "s", bytes_.size());
  return message;
}

}  // namespace qverify::hosts
