#include "cuda/crew.hpp"

#include <algorithm>
#include <system_error>

namespace gprelm::detail::cuda {

void Crew::run(int threads, Index count, const Task& task) {
  // A helper's waking is repaid only by several tasks.
  constexpr Index tasks_a_thread = 4;
  hire(std::min<Index>(threads, count / tasks_a_thread) - 1);
  std::unique_lock lock(mutex_);
  task_ = &task;
  done_ = next_ = 0;
  count_ = count;
  if (count >= tasks_a_thread) called_.notify_all();
  work(lock);
  lock.unlock();
  // The last tasks end sooner than a sleeping thread would wake.
  while (done_ < count) std::this_thread::yield();
}

void Crew::dismiss() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    dismissed_ = true;
  }
  called_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
  helpers_.clear();
  dismissed_ = false;
}

void Crew::hire(Index helpers) {
  try {
    while (std::ssize(helpers_) < helpers) helpers_.emplace_back([this] { help(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system has refused a thread, and the others take its share.
  }
}

void Crew::help() {
  std::unique_lock lock(mutex_);
  while (!dismissed_) {
    if (next_ < count_) {
      work(lock);
    } else {
      called_.wait(lock);
    }
  }
}

void Crew::work(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const Index number = next_++;
    const Task& task = *task_;
    lock.unlock();
    task(number);
    ++done_;
    lock.lock();
  }
}

}  // namespace gprelm::detail::cuda
