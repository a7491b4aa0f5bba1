// Weka's ARFF, dense or sparse, and KEEL's format, which adds ranges, @inputs and @outputs to it.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/arff_line.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/lines.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {
namespace {

struct Attribute {
  enum class Type { number, nominal, text, date };

  Type type = Type::number;
  std::set<std::string, std::less<>> values{};  ///< Of a nominal one.
  std::string zero{};                           ///< What a sparse row means by leaving it out.
  std::optional<DateOrder> order{};             ///< Of a date.
};

/// Of a pattern such as dd/MM/yyyy, if the year is not first.
std::optional<DateOrder> order_in(std::string_view pattern) {
  const std::size_t first = pattern.find_first_of("dMy");
  if (first == std::string_view::npos || pattern.substr(first).starts_with("yyyy")) return {};
  if (pattern[first] == 'y') return DateOrder::ymd;
  return pattern[first] == 'd' ? DateOrder::dmy : DateOrder::mdy;
}

class ArffTable final : public StreamedTable {
 public:
  explicit ArffTable(Input input) : StreamedTable(std::move(input)), lines_(input_) {
    header_.named = true;
    while (read_declaration()) continue;
    if (attributes_.empty()) scan({}).refuse("there is no @attribute above @data");
    for (const Attribute& attribute : attributes_) zeros_.push_back({attribute.zero, true});
  }

  /// Reads up to the first row. False if there is none.
  bool find_first_row() {
    while (const std::optional<std::string_view> line = lines_.wait()) {
      first_row_ = *line;
      if (!scan(first_row_).at_end()) return true;
    }
    return false;
  }

  void start(RowReader& reader) override {
    for (std::size_t i = 0; i < reader.columns().size(); ++i) {
      const std::size_t column = reader.columns()[i];
      if (const auto order = attributes_[column].order) reader.declare_order(*order);
      switch (attributes_[column].type) {
        case Attribute::Type::number:
          reader.suggest(i, Kind::number);
          break;
        case Attribute::Type::nominal:
          reader.declare_categories(i);
          break;
        case Attribute::Type::text:
          reader.suggest(i, Kind::category);
          break;
        case Attribute::Type::date:
          reader.suggest(i, Kind::date);
      }
    }
  }

 private:
  [[nodiscard]] ArffLine scan(std::string_view line) const {
    return {line, header_.file, lines_.number()};
  }

  /// False at @data.
  bool read_declaration() {
    const std::optional<std::string_view> text = lines_.wait();
    if (!text) fail(Code::data, "{} ends before its @data line", header_.file);
    ArffLine line = scan(*text);
    if (line.at_end()) return true;
    const std::string keyword = lowercase(line.word().text);
    if (keyword == "@attribute") {
      read_attribute(line);
    } else if (keyword == "@inputs" || keyword == "@input") {
      read_names(line, header_.inputs);
    } else if (keyword == "@outputs" || keyword == "@output") {
      read_names(line, header_.targets);
    } else if (keyword != "@relation" && keyword != "@data") {
      line.refuse(
          fmt::format("{} is not @relation, @attribute, @inputs, @outputs or @data; start "
                      "a comment with %",
                      quote(without_blanks(*text))));
    }
    if (keyword == "@data" && !line.at_end()) line.refuse("the rows must start below @data");
    return keyword != "@data";
  }

  void read_attribute(ArffLine& line) {
    if (attributes_.size() == most_columns) refuse_wide_table(header_.file);
    const std::string name(trimmed(line.word().text));
    check_name(header_.file, name);
    column_named_.try_emplace(name, attributes_.size());
    header_.names.push_back(name.empty() ? numbered_name(attributes_.size()) : name);
    Attribute& attribute = attributes_.emplace_back();
    if (line.skip('{')) {
      attribute.type = Attribute::Type::nominal;
      const std::vector<ArffLine::Value>& values = line.list(values_, true);
      for (const ArffLine::Value& value : values) attribute.values.emplace(value.text);
      if (!values.empty()) attribute.zero = values.front().text;
      return;
    }
    // KEEL may put a range right after the type.
    std::string type = lowercase(line.word().text);
    type.resize(std::min(type.size(), type.find('[')));
    if (type == "real" || type == "numeric" || type == "integer") {
      attribute.zero = '0';
    } else if (type == "string" || type == "date") {
      attribute.type = type == "date" ? Attribute::Type::date : Attribute::Type::text;
      if (type == "date") attribute.order = order_in(line.word().text);
    } else {
      line.refuse(fmt::format(
          "the type of {} is {}, not numeric, real, integer, string, date or {{a list}}; a name "
          "with spaces needs quotes",
          quote(name), quote(type)));
    }
  }

  void read_names(ArffLine& line, std::vector<std::size_t>& columns) {
    for (const ArffLine::Value& name : line.list(values_, false)) {
      if (name.text.empty()) continue;
      const auto entry = column_named_.find(std::string(name.text));
      if (entry == column_named_.end()) {
        line.refuse(fmt::format("there is no @attribute {}", quote(name.text)));
      }
      columns.push_back(entry->second);
    }
  }

  bool read_row(RowReader& reader) override {
    if (!std::exchange(started_, true)) return add_row(scan(first_row_), reader);
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (add_row(scan(*line), reader)) return true;
    }
    return false;
  }

  bool add_row(ArffLine line, RowReader& reader) {
    if (line.at_end()) return false;
    if (line.skip('{')) {
      read_sparse(line);
    } else {
      read_dense(line);
    }
    reader.add_row([&](std::size_t i) { return value(reader, i); });
    return true;
  }

  void read_dense(ArffLine& line) {
    line.list(values_, false);
    const std::size_t width = attributes_.size();
    while (values_.size() > width && values_.back().text.empty()) values_.pop_back();
    if (values_.size() == width) return;
    if (values_.size() > width && values_.back().text.starts_with('{')) refuse_weight(line);
    line.refuse(fmt::format("{} where {} are declared", count_of(std::ssize(values_), "value"),
                            count_of(std::ssize(attributes_), "attribute")));
  }

  void read_sparse(ArffLine& line) {
    values_ = zeros_;
    for (std::size_t least = 0; !line.skip('}'); line.skip(',')) {
      if (line.at_end()) line.refuse("a { is never closed");
      const std::string_view word = line.word().text;
      const std::optional<std::size_t> index = to_count(word);
      if (!index || *index < least || *index >= values_.size()) {
        line.refuse(fmt::format("{} is not the next index; they rise from 0 to {}", quote(word),
                                values_.size() - 1));
      }
      values_[*index] = line.item(true);
      least = *index + 1;
    }
    line.skip(',');
    if (line.skip('{')) refuse_weight(line);
    if (!line.at_end()) line.refuse("there is more after the }");
  }

  [[noreturn]] static void refuse_weight(const ArffLine& line) {
    line.refuse("a weight in braces is not read; make it an attribute, and give --weight-column");
  }

  double value(RowReader& reader, std::size_t i) const {
    const std::size_t column = reader.columns()[i];
    const auto [text, quoted] = values_[column];
    const Attribute& attribute = attributes_[column];
    if (attribute.type != Attribute::Type::nominal) {
      // Weka's only mark of a missing value is a bare ?, and KEEL adds <null>.
      if (!quoted && (text == "?" || text == "<null>") && reader.kind(i) != Kind::group &&
          reader.kind(i) != Kind::time)
        return reader.absent(i);
      const bool typed = attribute.type == Attribute::Type::text;
      return reader.parse(i, {text, typed ? Field::Form::typed : Field::Form::bare},
                          lines_.number());
    }
    // A declared value such as NA is a category.
    const bool declared = attribute.values.contains(text);
    if (text.empty() || (declared ? !quoted && text == "?" : is_missing(text))) {
      return reader.absent(i);
    }
    if (!declared) {
      reader.reject(i, text, lines_.number(), "is not among the values that its @attribute lists");
    }
    return reader.kind(i) == Kind::category ? reader.label(i, text, lines_.number())
                                            : reader.parse(i, {text}, lines_.number());
  }

  Lines lines_;
  std::vector<Attribute> attributes_;
  std::unordered_map<std::string, std::size_t> column_named_;
  std::vector<ArffLine::Value> zeros_;
  std::vector<ArffLine::Value> values_;  ///< Of the line being read.
  std::string first_row_;
  bool started_ = false;
};

}  // namespace

bool is_arff(std::string_view head) {
  // The comments at the top may be longer than the head.
  bool only_comments =
      head.size() >= std::size_t{1} << 16U && head.find('%') != std::string_view::npos;
  while (!head.empty()) {
    std::string_view line = pop_line(head);
    only_comments = only_comments && (line.empty() || line.starts_with('%'));
    if (!line.starts_with('@')) continue;
    const std::string keyword = lowercase(pop_word(line));
    if (keyword == "@relation" || keyword == "@attribute") return true;
  }
  return only_comments;
}

std::unique_ptr<Table> open_arff(Input input) {
  auto table = std::make_unique<ArffTable>(std::move(input));
  if (!table->find_first_row()) return {};
  return table;
}

}  // namespace gprelm::tables
