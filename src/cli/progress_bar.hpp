#pragma once

#include <chrono>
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

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  std::string stage_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace gprelm::cli
