// What the text of one field means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gprelm::cli {

/// How a table writes its numbers.
struct Notation {
  char decimal = '.';
  bool grouped = false;  ///< Whether the other mark may separate thousands.
};

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);

/// Empty, ?, NA, NaN or <null>.
bool is_missing(std::string_view text);

/// The number that the whole of `text` spells. It may be infinite or NaN.
std::optional<double> to_number(std::string_view text, Notation notation = {});

/// Whether it is a number in any notation.
bool is_number(std::string_view text);

/// A date or a time of day.
bool is_date(std::string_view text);

/// A number with something around it, such as $12, 3.5 kg or 1 200.
bool is_quantity(std::string_view text);

/// Whether it is a row of a LIBSVM file: a label, then index:value pairs.
bool is_sparse_row(std::string_view line);

}  // namespace gprelm::cli
