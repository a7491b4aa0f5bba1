#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace gprelm::cli {
namespace {

void draw(std::string line) {
  winsize window{};
  // A line that wraps cannot be drawn over.
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line.resize(std::min<std::size_t>(line.size(), window.ws_col - 1));
  }
  std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
}

std::string gauge(const Progress& progress) {
  constexpr Index width = 30;
  if (progress.total <= 0) return progress.done > 0 ? fmt::to_string(progress.done) : "";
  const Index done = std::clamp<Index>(progress.done, 0, progress.total);
  return fmt::format("[{:<{}}] {:3}%", std::string(width * done / progress.total, '#'), width,
                     100 * done / progress.total);
}

}  // namespace

ProgressBar::ProgressBar() : enabled_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (!stage_.empty()) draw("");
}

void ProgressBar::show(const Progress& progress) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (!enabled_ || (progress.stage == stage_ && now - drawn_ < 100ms)) return;
  stage_ = progress.stage;
  drawn_ = now;
  draw(fmt::format("{:4} s  {:<20} {}", (now - start_) / 1s, stage_, gauge(progress)));
}

}  // namespace gprelm::cli
