#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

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
    const auto unlock = [](std::atomic<pid_t>* holder) {
      *holder = 0;
      holder->notify_all();
    };
    const std::unique_ptr<std::atomic<pid_t>, decltype(unlock)> held(&holder_, unlock);
    return use(value_);
  }

 private:
  void lock() {
    const pid_t own = getpid();
    pid_t earlier = 0;
    while (!holder_.compare_exchange_strong(earlier, own)) {
      if (earlier != own) continue;
      holder_.wait(own);
      earlier = 0;
    }
    // The old value may be half written, so it is not destroyed.
    if (earlier != 0) std::construct_at(&value_);
  }

  std::atomic<pid_t> holder_ = 0;
  Value value_{};
};

}  // namespace gprelm::detail
