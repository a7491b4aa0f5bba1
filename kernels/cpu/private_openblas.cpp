// Our copy of OpenBLAS, made fit to live in another's process. Left alone, it would start a thread
// for each core as it loads, take its settings from the host's environment, and retry for ever when
// it cannot map a buffer. It has no interface to change that, so the linker sends its calls of a
// function F to the __wrap_F here (see kernels/CMakeLists.txt).

#include <cblas.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <utility>

#include "backend/cpu.hpp"
#include "base/call.hpp"
#include "base/fail.hpp"
#include "cpu/blas_library.hpp"
#include "cpu/openblas_kernel.hpp"

namespace gprelm::detail::blas {
namespace {

constexpr std::size_t buffer_bytes = GPRELM_OPENBLAS_BUFFER_BYTES;

// The buffers that no call is using. There is no lock, since a fork could leave one held.
std::array<std::atomic<void*>, cpu::most_threads> idle_buffers;
std::atomic<int> buffers_in_use;

/// The buffer of this thread's `Turn`, except while OpenBLAS has it.
thread_local void* own_buffer = nullptr;

/// Null if there is no room for one.
void* take_buffer() {
  for (std::atomic<void*>& slot : idle_buffers) {
    if (slot == nullptr) continue;
    if (void* buffer = slot.exchange(nullptr)) return buffer;
  }
  void* buffer =
      mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return buffer == MAP_FAILED ? nullptr : buffer;
}

void give_back(void* buffer) {
  for (std::atomic<void*>& slot : idle_buffers) {
    if (void* none = nullptr; slot.compare_exchange_strong(none, buffer)) return;
  }
  munmap(buffer, buffer_bytes);
}

[[gnu::constructor]] void on_load() {
  // The threads that hold buffers do not follow a fork, so its child must not wait for them.
  pthread_atfork(nullptr, nullptr, [] { buffers_in_use = 0; });
}

[[gnu::destructor]] void on_unload() {
  for (std::atomic<void*>& slot : idle_buffers) {
    if (void* buffer = slot.exchange(nullptr)) munmap(buffer, buffer_bytes);
  }
}

}  // namespace

std::string describe() {
  static const std::string text = [] {
    const std::string config = openblas_get_config();  // "OpenBLAS VERSION FLAGS..."
    return fmt::format("{} with its {} kernel",
                       config.substr(0, config.find(' ', config.find(' ') + 1)),
                       openblas_get_corename());
  }();
  return text;
}

// A progress callback may call the library, and so take a turn within a turn.
Turn::Turn() : outer_buffer_(own_buffer) {
  // A buffer may change hands unseen by one look, so the thread gives up only after several.
  for (int looks_in_vain = 0; (own_buffer = take_buffer()) == nullptr;) {
    looks_in_vain = buffers_in_use <= (outer_buffer_ == nullptr ? 0 : 1) ? looks_in_vain + 1 : 0;
    if (looks_in_vain == 100) {
      own_buffer = outer_buffer_;
      fail(Code::memory,
           "out of memory: there is no room for BLAS's buffer of {} MiB; raise `ulimit -v` or use "
           "fewer threads",
           buffer_bytes >> 20U);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  ++buffers_in_use;
}

Turn::~Turn() {
  give_back(std::exchange(own_buffer, outer_buffer_));
  --buffers_in_use;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): not our names.
extern "C" {

const char* __real_getenv(const char* name);

const char* __wrap_getenv(const char* name) {
  if (std::string_view(name) == "OPENBLAS_NUM_THREADS") return "1";
  const char* value = __real_getenv(name);
  if (value == nullptr && std::string_view(name) == "OPENBLAS_CORETYPE") {
    return cpu::openblas_kernel();
  }
  return value;
}

/// Even for one thread, some releases would map a buffer here.
int __wrap_blas_thread_init() { return 0; }

/// These serve only several threads, and would bring 8 KB of variables into each thread of the
/// host.
int __wrap_dgemv_thread_n() { std::abort(); }
int __wrap_dgemv_thread_t() { std::abort(); }

/// This would forget the processor's kernels at exit, while another thread may be using them.
void __wrap_gotoblas_dynamic_quit() {}

/// LAPACK's long routines come here at each step, so this is where they can be cancelled. They own
/// nothing, and an exception passes through them.
void* __wrap_blas_memory_alloc(int /*position*/) {
  if (own_buffer != nullptr) {
    heed_cancellation();
    return std::exchange(own_buffer, nullptr);
  }
  // No routine that we call is known to hold two buffers at once, and none can report a failure.
  if (void* second = take_buffer()) return second;
  std::fputs("gprelm: out of memory within OpenBLAS\n", stderr);
  std::abort();
}

void __wrap_blas_memory_free(void* buffer) {
  if (void* second = std::exchange(own_buffer, buffer)) give_back(second);
}

/// Fortran's `//`, which is all that our LAPACK routines need of libgfortran.
void _gfortran_concat_string(std::size_t size, char* out, std::size_t left_size, const char* left,
                             std::size_t right_size, const char* right) {
  for (std::size_t at = 0; at < size; ++at) {
    if (at < left_size) {
      out[at] = left[at];
    } else {
      out[at] = at - left_size < right_size ? right[at - left_size] : ' ';
    }
  }
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gprelm::detail::blas
