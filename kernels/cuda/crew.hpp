#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::detail::cuda {

/// Host threads that stay for a whole job. A block of rows is copied in a fraction of a
/// millisecond, which is no longer than `run_workers` would take to start its threads.
class Crew {
 public:
  using Task = std::function<void(Index)>;

  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { dismiss(); }

  /// Runs task(0) to task(count - 1) on up to so many threads, the caller's among them. A task must
  /// not throw.
  void run(int threads, Index count, const Task& task);
  /// Ends the helpers. A later `run` starts new ones.
  void dismiss() noexcept;

 private:
  void hire(Index helpers);
  void help();
  /// Takes tasks until none is left. It holds the lock only between them.
  void work(std::unique_lock<std::mutex>& lock);

  std::vector<std::thread> helpers_;
  std::atomic<Index> done_ = 0;
  std::mutex mutex_;  ///< Of all that follows.
  std::condition_variable called_;
  const Task* task_ = nullptr;
  Index next_ = 0;
  Index count_ = 0;
  bool dismissed_ = false;
};

}  // namespace gprelm::detail::cuda
