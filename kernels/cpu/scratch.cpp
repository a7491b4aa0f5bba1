// The pool behind `Scratch`. There is no lock, since a fork could leave one held.

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "backend/cpu.hpp"
#include "base/fail.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace gprelm::detail::cpu {
namespace {

/// Pages that are never touched cost nothing, so one size serves nearly every use.
constexpr Index usual_bytes = Index{8} << 20;
constexpr Index largest_kept_bytes = Index{32} << 20;

/// The start of a mapping. What is lent follows it.
struct alignas(64) Buffer {
  Index bytes;
};

/// A processor looks in its own places first. They share a cache line, and hold the buffers that
/// are in its cache.
constexpr std::size_t places_a_processor = 8;
alignas(64) std::array<std::atomic<Buffer*>, places_a_processor * most_threads> idle_scratch;

std::size_t own_place() {
  return static_cast<std::size_t>(sched_getcpu()) * places_a_processor % idle_scratch.size();
}

/// Lets AddressSanitizer see an overrun.
void mark_usable([[maybe_unused]] Buffer* buffer, [[maybe_unused]] Index bytes) {
#ifdef __SANITIZE_ADDRESS__
  const Index room = buffer->bytes - Index{sizeof(Buffer)};
  constexpr Index guard = 4096;
  __asan_unpoison_memory_region(buffer + 1, std::min(bytes, room));
  if (bytes < room)
    __asan_poison_memory_region(reinterpret_cast<char*>(buffer + 1) + bytes,
                                std::min(guard, room - bytes));
#endif
}

void unmap(Buffer* buffer) {
  mark_usable(buffer, buffer->bytes);
  munmap(buffer, static_cast<std::size_t>(buffer->bytes));
}

Buffer* take_idle_scratch() {
  const std::size_t first = own_place();
  for (std::size_t step = 0; step < idle_scratch.size(); ++step) {
    std::atomic<Buffer*>& place = idle_scratch[(first + step) % idle_scratch.size()];
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    if (Buffer* buffer = place.exchange(nullptr)) return buffer;
  }
  return nullptr;
}

[[gnu::destructor]] void unmap_idle_scratch() {
  while (Buffer* buffer = take_idle_scratch()) unmap(buffer);
}

}  // namespace

Scratch::Scratch(Index bytes) {
  const Index size = std::max(bytes + Index{sizeof(Buffer)}, usual_bytes);
  Buffer* buffer = take_idle_scratch();
  if (buffer == nullptr || buffer->bytes < size) {
    if (buffer != nullptr) unmap(buffer);
    void* memory = mmap(nullptr, static_cast<std::size_t>(size), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail(Code::memory, "out of memory: cannot allocate {} bytes", size);
    buffer = new (memory) Buffer{size};
  }
  mark_usable(buffer, bytes);
  data_ = buffer + 1;
}

Scratch::~Scratch() {
  Buffer* buffer = static_cast<Buffer*>(data_) - 1;
  const std::size_t first = own_place();
  for (std::size_t step = 0; step < idle_scratch.size() && buffer->bytes <= largest_kept_bytes;
       ++step) {
    std::atomic<Buffer*>& place = idle_scratch[(first + step) % idle_scratch.size()];
    if (Buffer* none = nullptr; place.compare_exchange_strong(none, buffer)) return;
  }
  unmap(buffer);
}

}  // namespace gprelm::detail::cpu
