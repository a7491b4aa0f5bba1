#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "gprelm/options.hpp"

namespace gprelm::cli {

/// One line on standard error, if that is a terminal. It is erased at the end.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const Progress& progress);

  /// For the library's options. The bar must outlive the call that takes them.
  std::function<bool(const Progress&)> callback() {
    return [this](const Progress& progress) {
      show(progress);
      return true;
    };
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  std::string stage_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace gprelm::cli
