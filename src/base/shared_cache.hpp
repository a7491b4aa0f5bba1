#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "base/call.hpp"
#include "base/fail.hpp"

namespace gprelm::detail {

/// A value that threads fill in turn, and that can be worked out again. A fork while a thread holds
/// a `std::mutex` leaves it locked for ever in the child, where that thread does not exist. This
/// lock records its holder's process instead, so the child takes it over and starts afresh.
template <class Value>
class SharedCache {
 public:
  /// Returns use(value), while no other thread can use it.
  template <class Use>
  auto with(const Use& use) {
    lock();
    const auto unlock = [](SharedCache* cache) {
      cache->thread_ = std::thread::id();
      cache->holder_ = 0;
    };
    const std::unique_ptr<SharedCache, decltype(unlock)> held(this, unlock);
    return use(value_);
  }

 private:
  void lock() {
    const pid_t own = getpid();
    pid_t earlier = 0;
    while (!holder_.compare_exchange_strong(earlier, own)) {
      if (earlier != own) continue;
      if (thread_ == std::this_thread::get_id()) {
        fail(Code::option,
             "a progress callback cannot use the model that its call is still preparing");
      }
      // The holder may take minutes, and this thread's call may be cancelled meanwhile.
      heed_cancellation();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      earlier = 0;
    }
    thread_ = std::this_thread::get_id();
    // The old value may be half written, so it is not destroyed.
    if (earlier != 0) std::construct_at(&value_);
  }

  std::atomic<pid_t> holder_ = 0;
  std::atomic<std::thread::id> thread_{};
  Value value_{};
};

}  // namespace gprelm::detail
