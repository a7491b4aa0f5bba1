// What holds on a thread while it works for one call into the library: the arithmetic that the
// library expects, and the caller's progress callback.
#pragma once

#include <atomic>
#include <chrono>
#include <string_view>
#include <thread>
#include <utility>

#include "base/arithmetic.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// Every public function that computes starts by making one of these.
class Call {
 public:
  /// Long work hears from the callback at least this often, wherever it can `heed_cancellation`.
  static constexpr std::chrono::milliseconds heartbeat{200};

  Call() : Call(nullptr) {}
  /// The callback may be empty. Within a call that has one already, that one stays.
  explicit Call(const ProgressCallback& callback) : Call(callback ? &callback : nullptr) {}
  explicit Call(ProgressCallback&&) = delete;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    current = outer_;
    if (outer_ == nullptr) arithmetic_->restore();
  }

  /// Null outside any call. `run_workers` hands it on to the threads that it starts.
  static inline thread_local Call* current = nullptr;

  /// Runs the host's own code, a callback or a source, as though outside the call.
  template <class Body>
  static auto outside(const Body& body) {
    const Pause pause;
    return body();
  }

  /// Tells the callback, if this is the thread that made the call. Throws if it has cancelled.
  void report(const Progress& progress) {
    if (calls_back_here() && !cancelled_) {
      last_ = progress;
      try {
        cancelled_ = !outside([&] { return (*callback_)(progress); });
      } catch (...) {
        cancelled_ = true;
        throw;
      }
      next_beat_ = Clock::now() + heartbeat;
    }
    throw_if_cancelled();
  }

  /// Repeats the last report if that was long ago.
  void heed() {
    if (calls_back_here() && Clock::now() >= next_beat_) report(last_);
    throw_if_cancelled();
  }

  [[nodiscard]] bool calls_back_here() const {
    return callback_ != nullptr && std::this_thread::get_id() == thread_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  explicit Call(const ProgressCallback* callback) : callback_(callback) {
    if (outer_ == nullptr) {
      own_arithmetic_.set_aside();
    } else if (outer_->callback_ != nullptr || outer_->thread_ != thread_) {
      return;
    }
    if (callback != nullptr) next_beat_ = Clock::now() + heartbeat;
    current = this;
  }

  void throw_if_cancelled() const {
    if (cancelled_) throw Error(Error::Code::cancelled, "the job was cancelled");
  }

  struct Pause {
    Pause() {
      if (hosts != nullptr) hosts->restore();
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (hosts != nullptr) hosts->set_aside();
      current = call;
    }
    Call* call = std::exchange(current, nullptr);
    /// Null on the library's own threads, where a source is the library's own too.
    HostsArithmetic* hosts = call != nullptr && call->thread_ == std::this_thread::get_id()
                                 ? call->arithmetic_
                                 : nullptr;
  };

  Call* outer_ = current;
  const ProgressCallback* callback_;
  std::thread::id thread_ = std::this_thread::get_id();
  HostsArithmetic own_arithmetic_;
  HostsArithmetic* arithmetic_ = outer_ == nullptr ? &own_arithmetic_ : outer_->arithmetic_;
  Progress last_{"starting"};
  Clock::time_point next_beat_{};
  std::atomic<bool> cancelled_ = false;
};

/// `stage` must outlast the call, as a literal does.
inline void report_progress(std::string_view stage, Index done, Index total) {
  if (Call::current != nullptr) Call::current->report({stage, done, total});
}

/// Throws if the caller has cancelled. Any thread of a call may ask, and it costs about 30 ns, so
/// whatever can run for more than a fraction of a second asks as it goes.
inline void heed_cancellation() {
  if (Call::current != nullptr) Call::current->heed();
}

/// The same for a loop whose turns take nanoseconds.
inline void heed_now_and_then(Index turn) {
  if (turn % 4096 == 4095) heed_cancellation();
}

}  // namespace gprelm::detail
