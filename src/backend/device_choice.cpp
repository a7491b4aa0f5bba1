#include "backend/device_choice.hpp"

#include <algorithm>

#include "backend/module.hpp"
#include "base/fail.hpp"

namespace gprelm::detail {

std::unique_ptr<Backend> open_gpu(int device, int threads) {
  try {
    return cuda_module().open(device, threads);
  } catch (const Error& error) {
    fail(error.code(), "cannot use the GPU cuda:{}: {}", device, error.what());
  }
}

bool gpu_may_gain(const Workload& workload, int threads) {
  if (seconds_on_cpu(workload, threads) <= gpu_overhead(workload, cuda_module_is_loaded()))
    return false;
  static const bool has_driver = has_nvidia_driver();
  return has_driver;
}

void DeviceChoice::find_cards() {
  cards_.emplace();
  try {
    cards_ = cuda_module().cards();
  } catch (const Error& error) {
    if (has_nvidia_driver()) why_no_cards_ = error.what();
  }
  if (only_) std::erase_if(*cards_, [&](const Card& card) { return card.device != *only_; });
  for (Card& card : *cards_) {
    if (card.obstacle.empty()) continue;
    card.obstacle = fmt::format("cannot use the GPU cuda:{}: {}", card.device, card.obstacle);
  }
}

std::unique_ptr<Backend> DeviceChoice::open_best(const Workload& workload) {
  warning_ = shortage_;
  if (!gpu_may_gain(workload, threads_)) return nullptr;
  const double on_cpu = seconds_on_cpu(workload, threads_);
  if (!cards_) find_cards();

  std::string reason = on_cpu > gpu_overhead(workload, false) ? why_no_cards_ : "";
  const auto seconds = [&](const Card& card) { return seconds_on_gpu(workload, card); };
  std::ranges::stable_sort(*cards_, {}, seconds);
  for (Card& card : *cards_) {
    if (seconds(card) >= on_cpu) break;
    try {
      if (card.obstacle.empty()) {
        auto gpu = open_gpu(card.device, threads_);
        last_opened_ = card.device;
        warning_.clear();
        return gpu;
      }
    } catch (const Error& error) {
      if (error.code() != Code::device && error.code() != Code::memory) throw;
      card.obstacle = error.what();
    }
    if (reason.empty()) reason = card.obstacle;
  }
  if (warning_.empty() && !reason.empty()) {
    warning_ = "the CPU did work that a GPU should have done sooner: " + reason;
  }
  return nullptr;
}

void DeviceChoice::ran_out(std::optional<Index> free_bytes, const Error& error) {
  shortage_ = fmt::format("the CPU took over from the GPU: {}", error.what());
  // Each attempt leaves a context behind, so another card must promise clearly more room.
  std::erase_if(*cards_, [&](const Card& card) {
    return card.device == last_opened_ || !free_bytes || card.memory < *free_bytes / 4 * 5;
  });
}

}  // namespace gprelm::detail
