#include "tables/read/row_reader.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/groups_and_times.hpp"

namespace gprelm::tables {
namespace {

/// More than this in a column of text are likelier to be names or remarks than categories.
constexpr std::size_t most_unasked = 1000;

/// If so many texts in a row all differ, they only identify the rows.
constexpr std::size_t enough_identifiers = 10'000;
/// Where categories are cheap, a table may list many once each before the first recurs. The texts
/// are held until then, at about 130 bytes each.
constexpr std::size_t enough_identifiers_as_effects = 1'000'000;

}  // namespace

RowReader::RowReader(Shape shape, std::vector<Request> requests, Messages messages)
    : shape_(shape),
      requests_(std::move(requests)),
      messages_(std::move(messages)),
      missing_(shape.width()),
      labels_(shape.width()) {
  for (const auto& [count, kind] : {std::pair(shape.weights, Kind::number),
                                    {shape.groups, Kind::group},
                                    {shape.times, Kind::time},
                                    {shape.texts, Kind::text}}) {
    requests_.insert(requests_.end(), count, {.kind = kind});
  }
  for (const Request& request : requests_) kinds_.push_back(request.kind);
}

void RowReader::begin(Table& table, std::vector<std::size_t> columns) {
  header_ = &table.header();
  columns_ = std::move(columns);
  notation_.reset();
  unit_ = "line";
  earlier_rows_ = rows_;
  table.start(*this);
}

void RowReader::end() {
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    if (labels_[i]) check_text(i);
  }
}

void RowReader::suggest(std::size_t i, Kind kind) {
  if (kinds_[i] == Kind::unknown) kinds_[i] = kind;
}

void RowReader::declare_categories(std::size_t i) {
  suggest(i, Kind::category);
  if (kinds_[i] != Kind::category) return;
  Labels& labels = labels_of(i);
  labels.declared = labels.trusted = true;
}

double RowReader::absent(std::size_t i) {
  ++missing_[i];
  if (kinds_[i] == Kind::text) texts.emplace_back();
  return std::numeric_limits<double>::quiet_NaN();
}

double RowReader::parse_other(std::size_t i, std::string_view field, Index line) {
  if (kinds_[i] == Kind::text) {
    texts.emplace_back(field);
    return 0;
  }
  if (kinds_[i] == Kind::time) return parse_time(i, field, line);
  if (kinds_[i] == Kind::group) {
    if (field.empty()) reject(i, field, line, "is empty, but every row needs its group");
    return group_code(field);
  }
  if (is_missing(field)) return absent(i);
  if (kinds_[i] == Kind::unknown) kinds_[i] = is_number(field) ? Kind::number : Kind::category;
  if (kinds_[i] == Kind::category) return label(i, field, line);
  const std::optional<double> number = to_number(field, notation_.value_or(Notation{}));
  if (!number) reject_word(i, field, line);
  if (std::abs(*number) > largest_number) {
    reject(i, field, line, size_fault(*number) + "; correct it, or leave the field empty");
  }
  return std::isnan(*number) ? absent(i) : *number;
}

double RowReader::parse_time(std::size_t i, std::string_view field, Index line) const {
  std::optional<double> time = to_number(field, notation_.value_or(Notation{}));
  if (!time) time = to_seconds(field);
  if (time && std::abs(*time) <= largest_number) return *time;
  reject(
      i, field, line,
      "is not a time; every row needs a number, or a date such as 2024-03-09 or 2024-03-09 14:30");
}

Labels& RowReader::labels_of(std::size_t i) {
  if (labels_[i]) return *labels_[i];
  Labels& labels = *(labels_[i] = std::make_unique<Labels>());
  labels.trusted = requests_[i].kind == Kind::category;
  if (const Column* fitted = requests_[i].fitted) {
    for (std::size_t code = 0; code < fitted->categories.size(); ++code) {
      labels.codes[fitted->categories[code]] = code;
      labels.codes.try_emplace(canonical(fitted->categories[code]), code);
    }
  }
  return labels;
}

double RowReader::label(std::size_t i, std::string_view text, Index line) {
  Labels& labels = labels_of(i);
  if (labels.identifiers) return 0;
  auto entry = labels.codes.find(text);
  if (entry == labels.codes.end()) {
    if (!is_utf8(text)) {
      reject(i, text, line, "is not UTF-8; name the encoding, as in --encoding WINDOWS-1252");
    }
    if (requests_[i].fitted != nullptr) return unseen(i, text, line);
    entry = labels.codes.emplace(text, labels.entries.size()).first;
    labels.entries.push_back({.text = std::string(text), .line = line});
  }
  const std::size_t code = entry->second;
  if (!labels.entries.empty()) ++labels.entries[code].rows;
  ++labels.values;
  if (labels.entries.size() > most_unasked) check_count(i);
  return static_cast<double>(code);
}

/// For a text that the model does not have as spelled. 1.0 still finds 1.
double RowReader::unseen(std::size_t i, std::string_view text, Index line) {
  Labels& labels = *labels_[i];
  const auto entry = labels.codes.find(canonical(text));
  if (entry != labels.codes.end()) return static_cast<double>(entry->second);
  if (requests_[i].closed) {
    reject(i, text, line, "is a class that the model lacks; fit a new model to all the rows");
  }
  if (labels.unseen.rows++ == 0) labels.unseen.text = text;
  return -1;
}

void RowReader::check_count(std::size_t i) {
  Labels& labels = *labels_[i];
  const std::size_t count = labels.entries.size();
  const auto refuse = [&](std::size_t most, const char* what) {
    check_text(i);
    fail(Code::data, "{}: {} has more than {} {}", header_->file, header_->describe(columns_[i]),
         most, fmt::format(fmt::runtime(what), columns_[i] + 1));
  };
  const bool asked = requests_[i].kind == Kind::category;
  const bool cheap = requests_[i].as_effects;
  if (i >= shape_.inputs) {
    if (count <= most_classes) return;
    refuse(most_classes,
           "classes, which is the limit; choose another --target, or give --task regression if "
           "they are quantities");
  }
  // Numbers or dates are refused before many of them are held.
  if (count == enough_identifiers) check_text(i);
  if (!asked && labels.all_distinct()) {
    if (count < (cheap ? enough_identifiers_as_effects : enough_identifiers)) return;
    labels = {.values = labels.values, .trusted = true, .identifiers = true};
  } else if (asked || cheap) {
    const std::size_t most = cheap ? most_categories_as_effects : most_categories;
    if (count > most)
      refuse(most, "categories, which is the limit; leave it out with --ignore {0}");
  } else {
    refuse(most_unasked,
           "different texts, and each would become an input; give --ignore {0}, or --categorical "
           "{0} if that is meant");
  }
}

void RowReader::check_text(std::size_t i) {
  Labels& labels = *labels_[i];
  const std::vector<Labels::Entry>& words = labels.entries;
  if (words.empty() || std::exchange(labels.trusted, true)) return;
  constexpr auto text = &Labels::Entry::text;
  const auto mostly = [&](auto test) {
    return 2 * std::ranges::count_if(words, test, text) >= std::ssize(words);
  };
  if (mostly(is_date)) {
    const auto date = std::ranges::find_if(words, is_date, text);
    reject(i, date->text, date->line, date_remedy(columns_[i]));
  }
  // A few recurring values such as 1st, 2nd, 3rd or 2WD, 4WD are categories.
  const bool recurring = words.size() <= 20 && labels.values >= 3 * std::ssize(words);
  if (mostly(is_number) || (!recurring && mostly(is_quantity))) {
    const auto stray = std::ranges::find_if_not(words, is_number, text);
    if (stray != words.end()) reject_word(i, stray->text, stray->line);
  }
}

void RowReader::reject(std::size_t i, std::string_view field, Index line,
                       std::string_view reason) const {
  fail(Code::data, "{}, {} {}, {}: {} {}", header_->file, unit_, line,
       header_->describe(columns_[i]), quote(field), reason);
}

void RowReader::reject_word(std::size_t i, std::string_view field, Index line) const {
  if (is_number(field) && notation_) {
    reject(i, field, line,
           notation_->grouped
               ? "does not have the decimal mark that --decimal names"
               : "needs --decimal point (as in 1,234.5) or --decimal comma (as in 1.234,5)");
  }
  const std::string if_first =
      fmt::format("; remove a line of titles or units, or give --header {} for one of names", line);
  reject(i, field, line,
         fmt::format("is not a number; correct it, or leave the field empty if it is missing{}{}",
                     rows_ == earlier_rows_ && header_->inferred ? if_first : "",
                     fmt::format(fmt::runtime(requests_[i].remedy), columns_[i] + 1)));
}

std::string size_fault(double number) {
  return std::isinf(number) ? "is infinite"
                            : fmt::format("is beyond the limit of ±{}", largest_number);
}

std::string date_remedy(std::size_t column) {
  return fmt::format(
      "is a date or a time, which a model cannot use; turn the column into numbers, or leave it "
      "out with --ignore {}",
      column + 1);
}

}  // namespace gprelm::tables
