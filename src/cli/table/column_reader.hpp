#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cli/table/spelling.hpp"
#include "cli/table/table.hpp"

namespace gprelm::cli {

/// Turns the fields of one column into numbers or category codes. Any text format can use it.
class ColumnReader {
 public:
  /// `likely` is the kind to take if the request leaves it open. Where that is unknown too, the
  /// first value decides. The header and the request must outlive the reader.
  ColumnReader(const Header& header, const Request& request, Kind likely, Notation notation);

  void add(std::string_view field, Index line);

  /// Throws if a column that was taken for text holds dates, or numbers after all.
  Cells finish();

 private:
  double number(std::string_view field, Index line) const;
  double code(std::string_view field, Index line);
  void check_text() const;
  [[noreturn]] void reject(std::string_view field, Index line, std::string_view reason) const;
  [[noreturn]] void reject_word(std::string_view field, Index line) const;

  const Header* header_;
  const Request* request_;
  Kind kind_;
  Notation notation_;
  Cells cells_;
  std::unordered_map<std::string, double> codes_;
  std::vector<Index> first_lines_;  ///< Of each spelling.
};

}  // namespace gprelm::cli
