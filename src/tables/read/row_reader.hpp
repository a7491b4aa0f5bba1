// From the fields of any format to rows of numbers.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gprelm/schema.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/missing_marks.hpp"
#include "tables/read/spelling.hpp"
#include "tables/read/table.hpp"
#include "tables/read/text_rules.hpp"

namespace gprelm::tables {

/// The values in a row: its inputs, then its targets, then any weight, group, time and texts.
struct Shape {
  std::size_t inputs = 0;
  std::size_t targets = 0;
  std::size_t weights = 0;
  std::size_t groups = 0;
  std::size_t times = 0;
  std::size_t texts = 0;

  [[nodiscard]] std::size_t width() const {
    return inputs + targets + weights + groups + times + texts;
  }
  bool operator==(const Shape&) const = default;
};

/// How to read one of those values.
struct Request {
  Kind kind = Kind::unknown;  ///< Unknown: as the file shows.
  /// Ends the message about a word among numbers. {0} stands for the column's number.
  const char* remedy = "";
  const Column* fitted = nullptr;  ///< A model's column, whose codes are kept. Other text is -1,
  bool closed = false;             ///< or is refused.
  bool as_effects = false;         ///< Whether an input's categories cost the fit nothing each.
};

/// The texts found in one column.
struct Labels {
  struct Entry {
    std::string text{};
    Index rows = 0;
    Index line = 0;  ///< The first.
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<Entry> entries{};  ///< By code, in the order met. Empty for a model's column.
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> codes{};
  Index values = 0;
  bool declared = false;     ///< By the file, as categories.
  bool trusted = false;      ///< Known to be text, not dates or mistyped numbers.
  bool identifiers = false;  ///< So many values all differed that no more are kept.
  Entry unseen{};            ///< The first text that a model lacks, and the rows of all such.

  [[nodiscard]] bool all_distinct() const { return identifiers || std::ssize(entries) == values; }
  [[nodiscard]] std::vector<std::string_view> texts() const {
    std::vector<std::string_view> all;
    all.reserve(entries.size());
    for (const Entry& entry : entries) all.emplace_back(entry.text);
    return all;
  }
};

/// Until a column shows its kind, a text such as None may be a category or a missing number. It is
/// read as a NaN that carries its code, which is right for numbers as it stands.
inline double undecided(double code) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(double{NAN}) +
                               static_cast<std::uint64_t>(code) + 1);
}

/// The code that a value of a column of categories stands for. It is NaN or -1 for none.
inline double decided(double value) {
  const std::uint64_t carried = std::bit_cast<std::uint64_t>(value) & 0xffffU;
  return std::isnan(value) && carried > 0 ? static_cast<double>(carried - 1) : value;
}

/// Turns fields into numbers and category codes. NaN is missing, and no value is infinite. It may
/// read several files, which then share their kinds and codes.
class RowReader {
 public:
  /// `requests` are for the inputs and targets. A table may use so many `threads`.
  RowReader(Shape shape, std::vector<Request> requests, Dialect dialect, Reading remembered,
            int threads, Messages messages);

  /// Starts on a table, which must live until `end`. `columns` has the place of each request.
  void begin(Table& table, std::vector<std::size_t> columns);

  /// Throws or warns if a column that was taken for text may hold numbers or dates after all.
  void end();

  /// The rows since the caller last cleared it, one after another.
  std::vector<double> values;
  std::vector<std::string> texts;  ///< The same of the fields of that kind.

  [[nodiscard]] const Messages& messages() const { return messages_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index unlabelled() const { return unlabelled_; }  ///< Left out of `rows`.
  [[nodiscard]] Index missing(std::size_t i) const { return missing_[i]; }
  [[nodiscard]] const Request& request(std::size_t i) const { return requests_[i]; }
  [[nodiscard]] const Labels* labels(std::size_t i) const { return labels_[i].get(); }

  /// How the last table wrote its numbers and dates.
  [[nodiscard]] Notation notation() const { return notation_.value_or(Notation{}); }
  [[nodiscard]] std::optional<DateOrder> date_order() const { return date_order_; }

  // The rest is for tables. `i` counts the requests.

  [[nodiscard]] std::span<const std::size_t> columns() const { return columns_; }
  [[nodiscard]] Kind kind(std::size_t i) const { return kinds_[i]; }
  [[nodiscard]] bool labels_identify_rows(std::size_t i) const {
    return labels_[i] && labels_[i]->identifiers;
  }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const MissingMarks& marks() const { return marks_; }

  /// Settles a kind that is still unknown. Failing that, the first value does.
  void suggest(std::size_t i, Kind kind);
  /// The same, where the file declares the column's categories.
  void declare_categories(std::size_t i);
  /// The same, with the effect of `--categorical`.
  void insist_on_categories(std::size_t i);

  /// Settles the notation and the order of dates, from what the table's first rows show. In a table
  /// that is plainly not from the model's source, the model's notation does not count.
  void weigh(const Evidence& evidence, bool same_source = true);
  void declare_order(DateOrder order) { date_order_ = dialect_.dates.value_or(order); }
  /// For a table that puts quotes around all its text, so that a bare NA is surely missing.
  void note_quoted_text() { quotes_text_ = true; }

  /// Adds a row, unless it lacks a target. `value_of(i)` calls `parse`, `number`, `label` or
  /// `absent`.
  template <class ValueOf>
  void add_row(ValueOf value_of) {
    const std::size_t start = values.size();
    const std::size_t after_targets = shape_.inputs + shape_.targets;
    values.resize(start + shape_.width());
    double* row = &values[start];
    for (std::size_t i = shape_.inputs; i < after_targets; ++i) {
      row[i] = value_of(i);
      if (!std::isnan(row[i])) continue;
      values.resize(start);
      ++unlabelled_;
      return;
    }
    for (std::size_t i = 0; i < shape_.inputs; ++i) row[i] = value_of(i);
    for (std::size_t i = after_targets; i < shape_.width(); ++i) row[i] = value_of(i);
    ++rows_;
  }

  /// Adds rows that `glance` gave, and that have their targets.
  void add_rows(std::span<const double> rows);

  /// The value of a field that holds nothing new or faulty. It changes nothing, so several threads
  /// may glance at once.
  [[nodiscard]] std::optional<double> glance(std::size_t i, Field field) const;

  double parse(std::size_t i, Field field, Index line);

  /// For a format that stores numbers as such.
  double number(std::size_t i, double value, Index line) {
    return std::abs(value) <= largest_number && marks_.empty() ? value
                                                               : other_number(i, value, line);
  }

  /// The code of a category, even one that is spelled like a missing value.
  double label(std::size_t i, std::string_view text, Index line);

  double absent(std::size_t i);

  /// What messages call the `line` of a format that has none.
  void count_in_rows() { unit_ = "row"; }

  [[noreturn]] void reject(std::size_t i, std::string_view field, Index line,
                           std::string_view reason) const;

 private:
  [[nodiscard]] bool is_marked(std::size_t i, auto text_or_number) const {
    return i < shape_.inputs + shape_.targets && marks_.has(text_or_number);
  }
  [[nodiscard]] bool is_gap(std::size_t i, Field field) const;
  [[nodiscard]] std::optional<double> glance_at_number(std::size_t i, std::string_view text) const;
  [[nodiscard]] std::optional<double> glance_at_label(std::size_t i, Field field) const;
  double other_number(std::size_t i, double value, Index line);
  [[noreturn]] void reject_value(std::size_t i, std::string_view field, Index line) const;
  void count_label(std::size_t i, double code);
  Labels& labels_of(std::size_t i);
  double unseen(std::size_t i, std::string_view text, Index line);
  void check_count(std::size_t i);
  void check_text(std::size_t i);
  [[noreturn]] void reject_word(std::size_t i, std::string_view field, Index line) const;

  Shape shape_;
  std::vector<Request> requests_;
  Dialect dialect_;
  Reading remembered_;
  MissingMarks marks_;
  int threads_;
  Messages messages_;
  // A number touches only `kinds_` and `columns_`, which stay in the cache for a wide table too.
  std::vector<Kind> kinds_;
  std::vector<std::size_t> columns_;
  std::vector<Index> missing_;
  std::vector<std::unique_ptr<Labels>> labels_;
  const Header* header_ = nullptr;
  std::optional<Notation> notation_;  ///< Set only by formats that have a choice.
  std::optional<DateOrder> date_order_;
  bool quotes_text_ = false;
  const char* unit_ = "line";
  Index rows_ = 0;
  Index earlier_rows_ = 0;  ///< From earlier tables.
  Index unlabelled_ = 0;
};

}  // namespace gprelm::tables
