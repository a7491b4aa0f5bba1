#pragma once

#include <memory>
#include <span>
#include <string>

#include "cli/messages.hpp"
#include "tables/read/table.hpp"

namespace gprelm::cli {

/// Opens files one after another, and passes over those that have no rows.
class TableQueue {
 public:
  /// The arguments must outlive the queue.
  TableQueue(std::span<const std::string> paths, const Dialect& dialect)
      : paths_(paths), dialect_(dialect) {}

  /// Null after the last.
  std::unique_ptr<Table> next(const Expected& expected) {
    std::unique_ptr<Table> table;
    while (!table && opened_ < paths_.size()) {
      const std::string& path = paths_[opened_++];
      table = open_table(path, dialect_, expected);
      if (!table && paths_.size() > 1) note(fmt::format("{} has no rows", file_name(path)));
    }
    return table;
  }

 private:
  std::span<const std::string> paths_;
  const Dialect& dialect_;
  std::size_t opened_ = 0;
};

}  // namespace gprelm::cli
