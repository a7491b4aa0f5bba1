// Parquet files, as the program gprelm-parquet decodes them. Arrow's libraries are large, and may
// need a later C++ run time than the system's, so they stay in a process of their own. That also
// lets pip's installation use pyarrow. src/parquet/main.cpp describes what it writes.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "tables/read/child_process.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {
namespace {

std::string decoder_program() {
  if (const char* named = std::getenv("GPRELM_PARQUET")) return named;
  std::error_code absent;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", absent).replace_filename("gprelm-parquet");
  return std::filesystem::exists(beside, absent) ? beside : beside.filename();
}

/// One run of the decoder.
class Decoder {
 public:
  Decoder(const std::string& file, std::vector<std::string> columns)
      : file_(file), process_(with_program(file, std::move(columns))) {
    if (process_.start_error() == 0) return;
    fail(Code::file,
         "{} is Parquet, which needs the program gprelm-parquet: {}; `pip install "
         "'gprelm[parquet]'` has it, and so has a build with Arrow",
         file, std::generic_category().message(process_.start_error()));
  }

  /// Throws the decoder's message if that comes instead.
  std::size_t count() {
    std::int64_t count = 0;
    read(std::span(&count, 1));
    if (count >= 0) return count;
    std::string message(static_cast<std::size_t>(-count), ' ');
    read(std::span(message));
    fail(Code::data, "cannot read {} as Parquet: {}", file_, printable(message));
  }

  template <class List>
  void list(std::size_t count, List& values) {
    values.resize(count);
    read(std::span(values));
  }

 private:
  static std::vector<std::string> with_program(const std::string& file,
                                               std::vector<std::string> arguments) {
    // The decoder's own /dev/stdin or /dev/fd/N might be another file.
    std::error_code error;
    const std::string path = std::filesystem::canonical(file, error);
    if (error) fail(Code::file, "cannot read {} as Parquet: {}", file, error.message());
    arguments.insert(arguments.begin(), {decoder_program(), path});
    return arguments;
  }

  template <class T>
  void read(std::span<T> values) {
    if (process_.read(std::as_writable_bytes(values))) return;
    fail(Code::data, "cannot read {} as Parquet: gprelm-parquet stopped early", file_);
  }

  std::string file_;
  ChildProcess process_;
};

struct StoredColumn {
  std::size_t place = 0;  ///< In the file.
  std::string name{};
  std::string type{};  ///< number, date, boolean, text, category, or Arrow's name for another.
};

/// pandas stores its index after the columns, where it would pass for the target, and says only in
/// its metadata which numbers are categories.
void follow_pandas(const std::string& metadata, std::vector<StoredColumn>& columns) {
  const auto pandas = nlohmann::json::parse(metadata, nullptr, false);
  if (!pandas.is_object()) return;
  std::unordered_map<std::string, StoredColumn*> named;
  for (StoredColumn& column : columns) named[column.name] = &column;
  for (const auto& each : pandas.value("columns", nlohmann::json::array())) {
    if (!each.contains("pandas_type") || each["pandas_type"] != "categorical" ||
        !each.contains("field_name") || !each["field_name"].is_string())
      continue;
    if (const auto found = named.find(each["field_name"]); found != named.end())
      found->second->type = "category";
  }
  const auto index = pandas.value("index_columns", nlohmann::json::array());
  std::erase_if(columns,
                [](const StoredColumn& c) { return c.name.starts_with("__index_level_"); });
  std::ranges::stable_partition(columns, [&](const StoredColumn& column) {
    return std::ranges::any_of(index, [&](const auto& name) { return name == column.name; });
  });
}

/// One requested column, and its values in the current batch of rows.
struct Batch {
  bool as_texts = false;
  bool boolean = false;
  Field::Form form = Field::Form::typed;
  std::vector<double> numbers{};
  std::vector<std::int32_t> codes{};  ///< Places among the texts, and -1 for a missing value.
  std::string bytes{};
  std::vector<std::string_view> texts{};

  void read(Decoder& decoder, std::size_t rows) {
    if (!as_texts) return decoder.list(rows, numbers);
    decoder.list(rows, codes);
    std::vector<std::int64_t> bounds;
    decoder.list(decoder.count() + 1, bounds);
    decoder.list(bounds.back(), bytes);
    texts.clear();
    for (std::size_t at = 1; at < bounds.size(); ++at) {
      texts.push_back(
          trimmed(std::string_view(bytes).substr(bounds[at - 1], bounds[at] - bounds[at - 1])));
      if (boolean) texts.back() = texts.back() == "true" ? "True" : "False";  // As Python has them.
    }
  }
};

class ParquetTable final : public Table {
 public:
  ParquetTable(const std::string& file, std::vector<StoredColumn> columns)
      : header_{.file = file, .named = true}, columns_(std::move(columns)) {
    if (columns_.size() > most_columns) refuse_wide_table(file);
    for (const StoredColumn& column : columns_) {
      const std::string_view name = trimmed(column.name);
      header_.names.push_back(name.empty() ? numbered_name(header_.names.size())
                                           : std::string(name));
    }
  }

  [[nodiscard]] const Header& header() const override { return header_; }

  void start(RowReader& reader) override {
    reader.count_in_rows();
    std::vector<std::string> wanted;
    batches_.resize(reader.columns().size());
    for (std::size_t i = 0; i < batches_.size(); ++i) {
      const StoredColumn& column = columns_[reader.columns()[i]];
      plan(reader, i, column.type);
      wanted.push_back(fmt::format("{}{}", batches_[i].as_texts ? 't' : 'n', column.place));
    }
    decoder_.emplace(header_.file, std::move(wanted));
    next_batch();
    Evidence evidence;
    for (std::size_t i = 0; i < batches_.size(); ++i) {
      if (batches_[i].as_texts) weigh_texts(reader, i, evidence);
    }
    reader.weigh(evidence);
  }

  bool read(RowReader& reader, Index most) override {
    for (; most > 0 && rows_ > 0; --most) {
      ++row_;
      reader.add_row([&](std::size_t i) {
        const Batch& batch = batches_[i];
        if (!batch.as_texts) return reader.number(i, batch.numbers[at_], row_);
        const std::int32_t code = batch.codes[at_];
        return reader.parse(i, code < 0 ? Field{} : Field{batch.texts.at(code), batch.form}, row_);
      });
      if (++at_ == rows_) next_batch();
    }
    return rows_ > 0;
  }

 private:
  void plan(RowReader& reader, std::size_t i, const std::string& type) {
    const auto refuse = [&](std::string_view remedy) {
      fail(Code::data, "{}: {} has the type {}{}", header_.file,
           header_.describe(reader.columns()[i]), quote(type), remedy);
    };
    if (type == "number") {
      reader.suggest(i, Kind::number);
      batches_[i].form = Field::Form::bare;  // So that nan is missing.
    } else if (type == "date") {
      reader.suggest(i, Kind::date);
      if (reader.kind(i) == Kind::number) refuse(", but numbers are needed");
    } else if (type == "category" || type == "boolean") {
      reader.insist_on_categories(i);
    } else if (type != "text") {
      refuse(", which a model cannot use; leave it out with --ignore");
    }
    const Kind kind = reader.kind(i);
    batches_[i].boolean = type == "boolean";
    batches_[i].as_texts = type == "text" || type == "category" || kind == Kind::category ||
                           kind == Kind::group || kind == Kind::text;
  }

  void weigh_texts(RowReader& reader, std::size_t i, Evidence& evidence) const {
    const std::vector<std::string_view>& texts = batches_[i].texts;
    if (reader.kind(i) == Kind::unknown) {
      reader.suggest(i, kind_of_texts(texts));
      if (reader.kind(i) == Kind::number) {
        reader.messages().note(fmt::format(
            "{}: {} holds numbers as text, and was read as numbers; if they are labels, give "
            "--categorical {}",
            header_.file, header_.describe(reader.columns()[i]), reader.columns()[i] + 1));
      }
    }
    const Kind kind = reader.kind(i);
    if (kind != Kind::number && kind != Kind::date && kind != Kind::time) return;
    for (const std::string_view text : texts) evidence.add(text, kind);
  }

  void next_batch() {
    at_ = 0;
    rows_ = decoder_.value().count();
    if (rows_ == 0) return decoder_.reset();
    for (Batch& batch : batches_) batch.read(*decoder_, rows_);
  }

  Header header_;
  std::vector<StoredColumn> columns_;
  std::optional<Decoder> decoder_;
  std::vector<Batch> batches_;  ///< One for each request.
  std::size_t rows_ = 0;        ///< In the batch, of which `at_` have been read.
  std::size_t at_ = 0;
  Index row_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_parquet(const Input& input) {
  if (!input.is_plain_file()) {
    fail(Code::data,
         "{} is Parquet, whose index comes last, so it cannot be piped or gzipped; name the file "
         "itself",
         input.name());
  }
  Decoder decoder(input.name(), {});
  std::string text;
  decoder.list(decoder.count(), text);
  const auto description = nlohmann::json::parse(text);
  std::vector<StoredColumn> columns;
  for (const auto& column : description.at("columns"))
    columns.push_back({columns.size(), column.at("name"), column.at("type")});
  follow_pandas(description.at("pandas"), columns);
  if (description.at("rows") == 0 || columns.empty()) return {};
  return std::make_unique<ParquetTable>(input.name(), std::move(columns));
}

}  // namespace gprelm::tables
