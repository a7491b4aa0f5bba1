#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tables/columns/columns.hpp"
#include "tables/columns/stored_rows.hpp"
#include "tables/columns/value_spool.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {

/// Reads tables through, once each, and keeps their rows as files.
class RowStore {
 public:
  /// `watch` sees the values of every row, some rows at a time.
  explicit RowStore(RowReader& reader, std::function<void(std::span<const double>)> watch = {})
      : reader_(reader), watch_(std::move(watch)) {}

  void add(Table& table, const Roles& roles);

  [[nodiscard]] std::vector<StoredRows> finish(Coding coding) const;

 private:
  RowReader& reader_;
  std::function<void(std::span<const double>)> watch_;
  std::shared_ptr<ValueSpool> spool_ = std::make_shared<ValueSpool>(reader_.threads());
  std::vector<Replay> replays_;
};

[[noreturn]] void refuse_empty_table(const std::string& path);

/// Notes how many rows lacked a target, and throws if all did.
void count_unlabelled(const RowReader& reader, const std::string& file);

}  // namespace gprelm::tables
