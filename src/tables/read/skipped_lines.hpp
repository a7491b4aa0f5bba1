#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tables/messages.hpp"

namespace gprelm::tables {

/// Tells the user of the lines that gave no row. Each empty row shifts the predictions after it, so
/// when `predicting` all of those are named, and at once. The rest are counted.
class SkippedLines {
 public:
  enum class Sort : std::uint8_t { empty, blank, comment };

  SkippedLines(std::string file, Messages messages, bool predicting)
      : file_(std::move(file)), messages_(std::move(messages)), predicting_(predicting) {}

  void add(Index line, Sort sort);

  /// Empty rows and blank lines shift nothing unless this is called after them.
  void row_follows() {
    if (!waiting_.empty()) count_waiting();
  }

  void finish() const;

 private:
  struct Run {
    Sort sort = Sort::empty;
    Index first = 0;  ///< Its line.
    Index count = 0;
  };

  void count(const Run& run);
  void count_waiting();

  std::string file_;
  Messages messages_;
  bool predicting_;
  std::vector<Run> waiting_;
  std::array<Run, 3> totals_{};  ///< By sort.
};

}  // namespace gprelm::tables
