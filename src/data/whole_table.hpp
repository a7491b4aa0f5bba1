// Rows that are in memory all at once.
#pragma once

#include <optional>
#include <utility>

#include "gprelm/view.hpp"

namespace gprelm::detail {

/// Such rows as a source of one chunk.
class WholeTable final : public Source {
 public:
  explicit WholeTable(const Rows& rows) : rows_(rows) {}
  void rewind() override { spent_ = false; }
  std::optional<Rows> next() override {
    return std::exchange(spent_, true) ? std::nullopt : std::optional(rows_);
  }

 private:
  Rows rows_;
  bool spent_ = false;
};

inline Rows slice(const Rows& rows, Index first, Index count) {
  return {rows.x.slice(first, count), rows.y.slice(first, count), rows.weights.slice(first, count),
          rows.groups.slice(first, count), rows.times.slice(first, count)};
}

}  // namespace gprelm::detail
