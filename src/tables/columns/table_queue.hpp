#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

/// Opens files one after another, and passes over those that have no rows.
class TableQueue {
 public:
  /// The paths and the dialect must outlive the queue.
  TableQueue(std::span<const std::string> paths, const Dialect& dialect, Messages messages)
      : paths_(paths), dialect_(dialect), messages_(std::move(messages)) {}

  /// Null after the last.
  std::unique_ptr<Table> next(const Expected& expected) {
    std::unique_ptr<Table> table;
    while (!table && opened_ < paths_.size()) {
      const std::string& path = paths_[opened_++];
      table = open_table(path, dialect_, messages_, expected);
      if (!table && paths_.size() > 1) {
        messages_.note(fmt::format("{} has no rows", file_name(path)));
      }
    }
    return table;
  }

 private:
  std::span<const std::string> paths_;
  const Dialect& dialect_;
  Messages messages_;
  std::size_t opened_ = 0;
};

}  // namespace gprelm::tables
