// LIBSVM's format: a label, then index:value for each value that is not 0.
#include <algorithm>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/lines.hpp"
#include "tables/read/row_reader.hpp"
#include "tables/read/skipped_lines.hpp"

namespace gprelm::tables {
namespace {

constexpr std::string_view label_name = "label";
constexpr std::string_view feature_prefix = "feature";

/// One line, taken apart from the left.
class SparseRow {
 public:
  struct Pair {
    std::string_view word{};
    std::optional<std::size_t> index{};  ///< Unset if the word is no pair.
    std::string_view value{};
  };

  explicit SparseRow(std::string_view line)
      : rest_(without_blanks(line.substr(0, line.find('#')))) {
    std::string_view after = rest_;
    const std::string_view first = pop_word(after);
    if (first.find(':') != std::string_view::npos) return;
    label_ = first;
    rest_ = after;
    if (rest_.starts_with("qid:")) pop_word(rest_);
  }

  [[nodiscard]] std::string_view label() const { return label_; }
  [[nodiscard]] bool has_pair() const { return !rest_.empty(); }

  Pair next_pair() {
    const std::string_view word = pop_word(rest_);
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos || colon + 1 == word.size()) return {word};
    return {word, to_count(word.substr(0, colon)), word.substr(colon + 1)};
  }

 private:
  std::string_view rest_;
  std::string_view label_;
};

/// The indices that a table's columns stand for, after the label.
struct Indices {
  std::size_t first = 1;  ///< 0 as scikit-learn writes them.
  std::size_t last = 0;

  void include(std::size_t index) {
    first = std::min(first, index);
    last = std::max(last, index);
  }
  [[nodiscard]] bool too_many() const { return last >= most_columns - 1 + first; }
};

void include_line(Indices& indices, std::string_view line) {
  for (SparseRow row(line); row.has_pair();) {
    if (const std::optional<std::size_t> index = row.next_pair().index) indices.include(*index);
  }
}

/// The indices of columns that were themselves read from this format.
std::optional<Indices> indices_named(const Expected& expected) {
  Indices indices;
  for (const auto* names : {&expected.inputs, &expected.targets}) {
    for (const std::string_view name : *names) {
      if (name == label_name) continue;
      const auto index = name.starts_with(feature_prefix)
                             ? to_count(name.substr(feature_prefix.size()))
                             : std::nullopt;
      if (!index) return {};
      indices.include(*index);
    }
  }
  if (indices.too_many()) return {};
  return indices;
}

class LibsvmTable final : public StreamedTable {
 public:
  LibsvmTable(Input input, const Dialect& dialect, const Expected& expected)
      : StreamedTable(std::move(input)),
        lines_(input_),
        skipped_(header_.file, input_.messages(), expected.predicting) {
    header_.named = header_.open_ended = true;
    header_.targets = {0};
    if (expected.inputs.empty()) {
      survey();
      name_by_index();
    } else if (const std::optional<Indices> named = indices_named(expected)) {
      indices_ = *named;
      name_by_index();
    } else {
      name_by_position(dialect.first_index, expected);
    }
  }

  void widen(const Table& other) override {
    const auto* sparse = dynamic_cast<const LibsvmTable*>(&other);
    if (sparse == nullptr) return;
    indices_.first = std::min(indices_.first, sparse->indices_.first);
    indices_.last = std::max(indices_.last, sparse->indices_.last);
    if (indices_.too_many()) refuse_wide_table(header_.file);
    name_by_index();
  }

  void start(RowReader& reader) override {
    fields_.resize(header_.names.size());
    for (std::size_t i = 0; i < reader.columns().size(); ++i) {
      if (reader.columns()[i] > 0) reader.suggest(i, Kind::number);
    }
  }

 private:
  /// Only the whole file shows how many columns it has, so it is kept and read again.
  void survey() {
    auto spool = std::make_unique<Spool>();
    std::string pending;
    for (Lines lines(input_); const std::optional<std::string_view> line = lines.wait();) {
      include_line(indices_, *line);
      if (indices_.too_many()) {
        refuse_wide_table(fmt::format("{}, line {}", header_.file, lines.number()));
      }
      pending.append(*line) += '\n';
      if (pending.size() >= std::size_t{1} << 16U) spool->append(std::exchange(pending, {}));
    }
    spool->append(pending);
    input_.replay(std::move(spool));
  }

  void name_by_index() {
    header_.names = {std::string(label_name)};
    for (std::size_t index = indices_.first; index <= indices_.last; ++index) {
      header_.names.push_back(fmt::format("{}{}", feature_prefix, index));
    }
  }

  /// The rows cannot show where the indices start: any may lack the first.
  void name_by_position(std::size_t first_index, const Expected& expected) {
    indices_ = {first_index, first_index + expected.inputs.size() - 1};
    by_position_ = true;
    header_.names.push_back(expected.targets.size() == 1 ? expected.targets.front() : "(label)");
    header_.names.insert(header_.names.end(), expected.inputs.begin(), expected.inputs.end());
    input_.messages().note(fmt::format("{}: took the indices {} to {} for the inputs, in order",
                                       header_.file, indices_.first, indices_.last));
  }

  bool read_row(RowReader& reader) override {
    while (const std::optional<std::string_view> line = lines_.next()) {
      const SparseRow row(*line);
      if (row.label().empty() && !row.has_pair()) {
        // Without its label, a row of zeros would be a blank line.
        if (without_blanks(*line).empty()) skipped_.add(lines_.number(), SkippedLines::Sort::blank);
        continue;
      }
      skipped_.row_follows();
      spread(row);
      reader.add_row([&](std::size_t i) {
        return reader.parse(i, {fields_[reader.columns()[i]]}, lines_.number());
      });
      return true;
    }
    return false;
  }

  void spread(SparseRow row) {
    static constexpr std::string_view zero = "0";
    std::ranges::fill(fields_, zero);
    fields_.front() = row.label();
    while (row.has_pair()) {
      const auto [word, index, value] = row.next_pair();
      if (!index) refuse(word, "is not index:value");
      if (*index < indices_.first || *index > indices_.last) {
        if (by_position_ && *index == 0)
          refuse(word, "has the index 0; if that stands for the first input, give --first-index 0");
        if (by_position_) refuse(word, "has an index beyond the inputs");
        if (strays_++ == 0) first_stray_ = *index;
        continue;
      }
      std::string_view& field = fields_[*index - indices_.first + 1];
      if (field.data() != zero.data()) refuse(word, "repeats an index");
      field = value;
    }
  }

  [[noreturn]] void refuse(std::string_view word, std::string_view reason) const {
    fail(Code::data, "{}, line {}: {} {}", header_.file, lines_.number(), quote(word), reason);
  }

  void finish() override {
    skipped_.finish();
    if (strays_ == 0) return;
    input_.messages().warn(fmt::format(
        "{}: left out {} with an index, such as {}, beyond the model's {} to {}", header_.file,
        count_of(strays_, "value"), first_stray_, indices_.first, indices_.last));
  }

  Lines lines_;
  SkippedLines skipped_;
  Indices indices_;
  bool by_position_ = false;
  std::vector<std::string_view> fields_;
  Index strays_ = 0;
  std::size_t first_stray_ = 0;
};

}  // namespace

bool is_libsvm(std::string_view head, const Expected& expected) {
  // By a majority, so that a faulty row is reported as one.
  int lead = 0;
  bool only_labels = !head.empty();
  for (int lines = 0; lines < 100 && !head.empty(); ++lines) {
    SparseRow row(pop_line(head));
    if (!row.has_pair() && (row.label().empty() || to_number(row.label()))) continue;
    only_labels = false;
    bool pairs = row.has_pair();
    while (pairs && row.has_pair()) {
      const SparseRow::Pair pair = row.next_pair();
      // No index starts with 0 and goes on, as an hour may.
      pairs = pair.index && (pair.word[0] != '0' || pair.word[1] == ':') && to_number(pair.value);
    }
    lead += pairs ? 1 : -1;
  }
  // Rows of zeros have only their labels.
  return lead > 0 || (only_labels && expected.inputs.size() > 1 && indices_named(expected));
}

std::unique_ptr<Table> open_libsvm(Input input, const Dialect& dialect, const Expected& expected) {
  return std::make_unique<LibsvmTable>(std::move(input), dialect, expected);
}

}  // namespace gprelm::tables
