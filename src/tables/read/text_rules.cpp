#include "tables/read/text_rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

namespace gprelm::tables {
namespace {

using Texts = std::span<const std::string_view>;

/// Up to this many values that recur, such as 1st, 2nd, 3rd or 2WD, 4WD, can be categories.
constexpr std::size_t few_values = 20;

/// A number with a unit or a currency, such as $12, 3.5 kg or 1 200.
bool is_quantity(std::string_view text) {
  const std::string shape = shape_of(text);
  const std::size_t first = shape.find('9');
  if (first == std::string_view::npos) return false;
  const std::string digits = shape.substr(first, shape.rfind('9') + 1 - first);
  if (digits.find_first_of("a-/_:") != std::string_view::npos) return false;
  // After a word, a whole number is part of a name (Room 12), but a fraction is not (EUR 1.50).
  return shape.find('a') > first || (shape.starts_with("a 9") && digits.size() > 1);
}

/// The length of the number at the front, with any marks between its digits and its exponent.
std::size_t number_length(std::string_view text) {
  const auto digit_at = [&](std::size_t at) { return at < text.size() && is_digit(text[at]); };
  std::size_t at = 0;
  for (bool more = true; more;) {
    while (digit_at(at)) ++at;
    more = false;
    for (const std::string_view mark :
         {".", ",", "_", "'", " ", "\u00a0", "\u202f", "e", "E", "e-", "e+", "E-", "E+"}) {
      if (more || !text.substr(at).starts_with(mark) || !digit_at(at + mark.size())) continue;
      at += mark.size();
      more = true;
    }
  }
  return at;
}

/// One number in any wrapping: USD 1200, np.float64(1.5), 9.8 m/s2, 1_000. Digits that end a word
/// belong to the word.
bool wraps_number(std::string_view text) {
  std::string_view before;
  std::string_view number;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_digit(text[at]) || (at > 0 && (is_letter(text[at - 1]) || is_digit(text[at - 1]))))
      continue;
    if (!number.empty()) return false;
    before = text.substr(0, at);
    number = text.substr(at, number_length(text.substr(at)));
    at += number.size();
  }
  if (number.empty()) return false;
  const std::string shape = shape_of(before);
  const bool currency =
      before.size() == 4 && before.back() == ' ' &&
      std::ranges::all_of(before.substr(0, 3), [](char c) { return c >= 'A' && c <= 'Z'; });
  const bool named = shape.find('a') != std::string::npos &&
                     shape.find_first_of("([='\"$.") == std::string::npos && !currency;
  return !named || number.find_first_of(".,") != std::string_view::npos;
}

bool resembles_date(std::string_view text) {
  constexpr std::array starts = {"9-9-9", "9/9/9", "9.9.9", "9. 9. 9",
                                 "9:9:9", "9-a-9", "9/a/9", "a a 9 9:9"};
  const std::string shape = shape_of(text);
  return is_date(text) || (!is_number(text) && std::ranges::any_of(starts, [&](const char* start) {
           return shape.starts_with(start);
         }));
}

/// Whether at least half pass the test, apart from the marks of missing numbers.
template <class Test>
bool mostly(Texts texts, const Test& test) {
  Index passed = 0;
  Index failed = 0;
  for (const std::string_view text : texts) {
    if (!is_missing_number(text)) ++(test(text) ? passed : failed);
  }
  return passed > 0 && passed >= failed;
}

}  // namespace

void Census::add(std::string_view text) {
  if (is_missing_number(text)) return;
  if (is_number(text)) {
    ++numbers;
  } else {
    ++words;
    dates += is_date(text) ? 1 : 0;
  }
}

Kind Census::kind() const {
  if (numeric()) return Kind::number;
  if (words == 0) return Kind::unknown;
  return 2 * dates > words ? Kind::date : Kind::category;
}

Kind kind_of_texts(Texts texts) {
  Census census;
  for (const std::string_view text : texts) census.add(text);
  return census.numbers > 0 && census.numbers == census.words ? Kind::category : census.kind();
}

void Evidence::add(std::string_view text, Kind kind) {
  if (kind != Kind::date) {
    point_ = point_ || needs_decimal(text, '.');
    comma_ = comma_ || needs_decimal(text, ',');
    ambiguous_ = ambiguous_ || (text.find_first_of(".,") != std::string_view::npos &&
                                to_number(text, {'.', true}) && to_number(text, {',', true}));
  }
  if (kind != Kind::number && !order_) order_ = order_shown(text);
}

Notation Evidence::notation(Notation remembered) const {
  const char proved = comma_ && !point_ ? ',' : '.';
  return point_ == comma_ || proved == remembered.decimal ? remembered : Notation{proved};
}

std::optional<DateOrder> Evidence::date_order(std::optional<DateOrder> remembered) const {
  return remembered ? remembered : order_;
}

std::optional<Doubt> doubt_categories(Texts texts, Index rows) {
  const auto first = [&](Doubt::Cause cause, const auto& test) -> std::optional<Doubt> {
    const auto found = std::ranges::find_if(texts, test);
    if (found == texts.end()) return {};
    return Doubt{cause, static_cast<std::size_t>(found - texts.begin())};
  };
  if (mostly(texts, resembles_date)) return first(Doubt::Cause::bad_dates, resembles_date);
  const bool recurring = texts.size() <= few_values && rows >= 3 * std::ssize(texts);
  if (!recurring && mostly(texts, is_quantity)) return first(Doubt::Cause::numbers, is_word);
  if (!mostly(texts, wraps_number)) return {};
  return first(Doubt::Cause::wrapped, wraps_number);
}

std::optional<std::string_view> doubt_classes(Texts labels) {
  const auto measures = [](std::string_view text) {
    const std::optional<double> number = to_number(text);
    return number ? *number != std::round(*number) : wraps_number(text);
  };
  if (labels.size() <= few_values || !mostly(labels, measures)) return {};
  return *std::ranges::find_if(labels, measures);
}

}  // namespace gprelm::tables
