#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "tables/read/spelling.hpp"

namespace gprelm::tables {

/// The user's own spellings of a missing value. One that is a number, such as -999, also stands for
/// that number however it is written or stored.
class MissingMarks {
 public:
  explicit MissingMarks(std::span<const std::string> marks) {
    for (const std::string& mark : marks) {
      for (const char decimal : {'.', ','}) {
        if (const auto number = to_number(mark, {decimal})) numbers_.push_back(*number);
      }
      if (!trimmed(mark).empty()) texts_.emplace_back(trimmed(mark));
    }
  }

  [[nodiscard]] bool empty() const { return texts_.empty(); }
  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }

  [[nodiscard]] bool has(std::string_view text) const {
    return !empty() && std::ranges::find(texts_, trimmed(text)) != texts_.end();
  }
  [[nodiscard]] bool has(double number) const {
    // A float32 column holds -999.9 only to its own precision.
    return std::ranges::any_of(numbers_, [&](double mark) {
      return number == mark || (std::abs(mark) < 1e38 && number == static_cast<float>(mark));
    });
  }

 private:
  std::vector<std::string> texts_;
  std::vector<double> numbers_;
};

}  // namespace gprelm::tables
