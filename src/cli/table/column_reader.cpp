#include "cli/table/column_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cli/messages.hpp"

namespace gprelm::cli {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

}  // namespace

ColumnReader::ColumnReader(const Header& header, const Request& request, Kind likely,
                           Notation notation)
    : header_(&header),
      request_(&request),
      kind_(request.kind == Kind::unknown ? likely : request.kind),
      notation_(notation) {}

void ColumnReader::add(std::string_view field, Index line) {
  double value = missing;
  if (!is_missing(field)) {
    if (kind_ == Kind::unknown) kind_ = is_number(field) ? Kind::number : Kind::category;
    value = kind_ == Kind::number ? number(field, line) : code(field, line);
  }
  cells_.values.push_back(value);
  if (!std::isnan(value)) ++cells_.present;
}

double ColumnReader::number(std::string_view field, Index line) const {
  const std::optional<double> value = to_number(field, notation_);
  if (!value) reject_word(field, line);
  if (std::isinf(*value)) reject(field, line, "is infinite; correct it, or leave the field empty");
  return *value;
}

double ColumnReader::code(std::string_view field, Index line) {
  const auto [entry, added] = codes_.try_emplace(std::string(field), codes_.size());
  if (added) {
    if (!is_utf8(field)) {
      reject(field, line, "is not UTF-8; name the encoding, as in --encoding WINDOWS-1252");
    }
    cells_.spellings.emplace_back(field);
    first_lines_.push_back(line);
  }
  return entry->second;
}

Cells ColumnReader::finish() {
  if (cells_.present > 0) cells_.kind = kind_;
  if (request_->kind == Kind::unknown && cells_.kind == Kind::category) check_text();
  return std::move(cells_);
}

void ColumnReader::check_text() const {
  const std::vector<std::string>& words = cells_.spellings;
  const auto mostly = [&](auto test) {
    return 2 * std::ranges::count_if(words, test) >= std::ssize(words);
  };
  const auto line_of = [&](auto word) { return first_lines_[word - words.begin()]; };
  if (mostly(is_date)) {
    const auto date = std::ranges::find_if(words, is_date);
    reject(*date, line_of(date),
           fmt::format("is a date or a time, which a model cannot use; turn the column into "
                       "numbers, or leave it out with --ignore {}",
                       request_->column + 1));
  }
  // A few recurring values such as 1st, 2nd, 3rd or 2WD, 4WD are categories.
  const bool recurring = words.size() <= 20 && cells_.present >= 3 * std::ssize(words);
  if (mostly(is_number) || (!recurring && mostly(is_quantity))) {
    const auto stray = std::ranges::find_if_not(words, is_number);
    if (stray != words.end()) reject_word(*stray, line_of(stray));
  }
}

void ColumnReader::reject(std::string_view field, Index line, std::string_view reason) const {
  fail(Code::data, "{}, line {}, {}: {} {}", header_->file, line,
       header_->describe(request_->column), quote(field), reason);
}

void ColumnReader::reject_word(std::string_view field, Index line) const {
  if (is_number(field)) {
    reject(field, line,
           notation_.grouped
               ? "does not have the decimal mark that --decimal names"
               : "needs --decimal point (as in 1,234.5) or --decimal comma (as in 1.234,5)");
  }
  const std::string if_first =
      fmt::format("; remove a line of titles or units, or give --header {} for one of names", line);
  reject(field, line,
         fmt::format("is not a number; correct it, or leave the field empty if it is missing{}{}",
                     cells_.values.empty() && header_->inferred ? if_first : "", request_->remedy));
}

}  // namespace gprelm::cli
