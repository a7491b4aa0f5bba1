// What a whole column of text holds, judging by some of its values. Files and Python's frames share
// these rules, and each puts the findings in its own words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "gprelm/view.hpp"
#include "tables/read/dates.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {

/// A `text` is not a value, but is copied as it is.
enum class Kind : std::uint8_t { unknown, number, category, date, group, time, text };

/// More than this in a column of text are likelier to be names or remarks than categories.
inline constexpr std::size_t most_unasked_categories = 1000;

/// Counts a column's values by what they spell, apart from missing ones.
struct Census {
  Index numbers = 0;
  Index words = 0;
  Index dates = 0;  ///< Among the words.

  void add(std::string_view text);

  [[nodiscard]] bool numeric() const { return numbers > 0 && numbers >= words; }
  /// Unknown if all were missing.
  [[nodiscard]] Kind kind() const;
};

/// The kind of a column that its format declares to be text, from its distinct values. Numbers
/// must then outnumber the words.
Kind kind_of_texts(std::span<const std::string_view> texts);

/// What a table's numbers and dates prove about how they are written.
class Evidence {
 public:
  void add(std::string_view text, Kind kind);

  /// What was proved, or else what is `remembered` from a model's table. So a table with plain
  /// numbers needs no option, whatever the model's had.
  [[nodiscard]] Notation notation(Notation remembered) const;
  /// Whether a number such as 1.250 was met, and none that settles it.
  [[nodiscard]] bool leaves_notation_open() const { return ambiguous_ && !point_ && !comma_; }
  /// What is `remembered` comes first here, so that one stray date cannot change all the others.
  [[nodiscard]] std::optional<DateOrder> date_order(std::optional<DateOrder> remembered) const;

 private:
  bool point_ = false;
  bool comma_ = false;
  bool ambiguous_ = false;
  std::optional<DateOrder> order_;
};

/// Why a column's texts may not be the categories that they were taken for.
struct Doubt {
  enum class Cause : std::uint8_t {
    numbers,   ///< They are surely numbers, with units or stray words. This is an error.
    wrapped,   ///< They may be numbers with something around them.
    bad_dates  ///< They look like dates, but are not any that can be read.
  };

  Cause cause = Cause::numbers;
  std::size_t example = 0;  ///< Its place among the texts.
};

/// `texts` are distinct, and come from so many `rows`.
std::optional<Doubt> doubt_categories(std::span<const std::string_view> texts, Index rows);

/// One of these distinct labels, if they are many and mostly measurements, and so hardly classes.
std::optional<std::string_view> doubt_classes(std::span<const std::string_view> labels);

}  // namespace gprelm::tables
