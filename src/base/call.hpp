// What holds on a thread while it works for one call into the library: the arithmetic that the
// library expects, and the caller's progress callback.
#pragma once

#include <atomic>
#include <cfenv>
#include <chrono>
#include <string_view>
#include <thread>
#include <utility>

#include "gprelm/options.hpp"

namespace gprelm::detail {

/// Every public function that computes starts by making one of these.
///
/// The library relies on NaN, infinities, subnormal numbers and rounding to the nearest. Its host
/// may trap the first two, and change the others. So a call sets the default floating-point
/// environment, which its threads inherit, and gives the host's back at the end.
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
    if (outer_ == nullptr) std::fesetenv(&hosts_arithmetic_);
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
      std::fegetenv(&hosts_arithmetic_);
      std::fesetenv(FE_DFL_ENV);
    } else if (outer_->callback_ != nullptr || outer_->thread_ != thread_) {
      return;
    } else {
      hosts_arithmetic_ = outer_->hosts_arithmetic_;
    }
    if (callback != nullptr) next_beat_ = Clock::now() + heartbeat;
    current = this;
  }

  void throw_if_cancelled() const {
    if (cancelled_) throw Error(Error::Code::cancelled, "the job was cancelled");
  }

  struct Pause {
    Pause() {
      if (call != nullptr) std::fesetenv(&call->hosts_arithmetic_);
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (call != nullptr) std::fesetenv(FE_DFL_ENV);
      current = call;
    }
    Call* call = std::exchange(current, nullptr);
  };

  Call* outer_ = current;
  const ProgressCallback* callback_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::fenv_t hosts_arithmetic_{};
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
