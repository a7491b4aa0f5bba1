// The reader's categories: their codes, their limits, and the check that they are categories.
#include <algorithm>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {
namespace {

/// If so many texts in a row all differ, they only identify the rows.
constexpr std::size_t enough_identifiers = 10'000;
/// Where categories are cheap, a table may list many once each before the first recurs. The texts
/// are held until then, at about 130 bytes each.
constexpr std::size_t enough_identifiers_as_effects = 1'000'000;

}  // namespace

void RowReader::end() {
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    if (labels_[i] && kinds_[i] == Kind::category) check_text(i);
  }
}

void RowReader::declare_categories(std::size_t i) {
  suggest(i, Kind::category);
  if (kinds_[i] != Kind::category) return;
  Labels& labels = labels_of(i);
  labels.declared = labels.trusted = true;
}

void RowReader::insist_on_categories(std::size_t i) {
  declare_categories(i);
  if (kinds_[i] == Kind::category) requests_[i].kind = Kind::category;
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

bool RowReader::is_gap(std::size_t i, Field field) const {
  if (!is_missing(field.text)) return false;
  const bool bare = field.form == Field::Form::bare;
  const bool typed = field.form == Field::Form::typed;
  if (requests_[i].fitted != nullptr && labels_[i]->codes.contains(field.text))
    return !typed && (field.text.empty() || (bare && quotes_text_));
  if (typed) return trimmed(field.text).empty();
  // R quotes its text to tell North America or Namibia from a missing value.
  return bare || field.text != "NA" || requests_[i].fitted != nullptr;
}

std::optional<double> RowReader::glance_at_label(std::size_t i, Field field) const {
  if (is_gap(i, field)) return NAN;
  const Labels* labels = labels_[i].get();
  if (labels == nullptr || kinds_[i] == Kind::unknown) return {};
  if (labels->identifiers) return 0;
  const auto entry = labels->codes.find(field.text);
  if (entry == labels->codes.end()) return {};
  return static_cast<double>(entry->second);
}

double RowReader::label(std::size_t i, std::string_view text, Index line) {
  if (is_marked(i, text)) return absent(i);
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
  const auto code = static_cast<double>(entry->second);
  count_label(i, code);
  return code;
}

void RowReader::count_label(std::size_t i, double code) {
  Labels& labels = *labels_[i];
  if (labels.entries.empty()) return;  // They are a model's, or identifiers.
  ++labels.entries[static_cast<std::size_t>(code)].rows;
  ++labels.values;
  if (labels.entries.size() > most_unasked_categories) check_count(i);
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
    refuse(most_unasked_categories,
           "different texts, and each would become an input; give --ignore {0}, or --categorical "
           "{0} if that is meant");
  }
}

void RowReader::check_text(std::size_t i) {
  Labels& labels = *labels_[i];
  if (labels.entries.empty() || std::exchange(labels.trusted, true)) return;
  const std::vector<std::string_view> words = labels.texts();
  Census census;
  for (const std::string_view word : words) census.add(word);
  const auto stray = static_cast<std::size_t>(std::ranges::find_if(words, is_word) - words.begin());
  // A text table's first rows may have held only the stray words.
  const std::optional<Doubt> doubt = census.numeric() && stray < words.size()
                                         ? Doubt{Doubt::Cause::numbers, stray}
                                         : doubt_categories(words, labels.values);
  if (!doubt) return;
  const Labels::Entry& example = labels.entries[doubt->example];
  if (doubt->cause == Doubt::Cause::numbers) reject_word(i, example.text, example.line);
  const bool input = i < shape_.inputs;
  messages_.warn(fmt::format(
      "{}: {} was taken for {}, but its values look like {}, such as {}; write them plainly, or "
      "give --categorical {} if that is meant",
      header_->file, header_->describe(columns_[i]), input ? "categories" : "classes",
      doubt->cause == Doubt::Cause::wrapped ? "numbers" : "dates in a form that is not read",
      quote(example.text), columns_[i] + 1));
}

}  // namespace gprelm::tables
