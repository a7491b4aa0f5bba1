#include "support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tables/columns/model_source.hpp"

namespace gprelm::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split(const std::string& text, char delimiter) {
  std::istringstream stream(text);
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, delimiter);) parts.push_back(part);
  return parts;
}

std::string row_of(const View& view, Index row) {
  const std::span values(static_cast<const double*>(view.slice(row, 1).data), view.cols);
  return fmt::to_string(fmt::join(values, " "));
}

std::string names_and_categories(const std::vector<Column>& columns) {
  std::vector<std::string> parts;
  for (const Column& column : columns) {
    parts.push_back(column.name);
    if (column.categories.empty()) continue;
    parts.back() += fmt::format("{{{}}}", fmt::join(column.categories, ","));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

std::string take_file(const std::string& name) {
  std::string bytes = read_file(name);
  fs::remove(name);
  return bytes;
}

}  // namespace

void InFolder::SetUp() {
  std::string pattern = fs::temp_directory_path() / "gprelm-test-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  fs::current_path(folder_);
}

void InFolder::TearDown() {
  fs::current_path(earlier_);
  fs::remove_all(folder_);
}

std::string write_file(const std::string& name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

std::string read_file(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(name, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string listing() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(".")) names.insert(entry.path().filename());
  return fmt::to_string(fmt::join(names, " "));
}

testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "`" << part << "` is not in `" << text << "`";
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string rows_of(Source& source) {
  std::vector<std::string> lines;
  while (const std::optional<Rows> rows = source.next()) {
    for (Index row = 0; row < rows->x.rows; ++row) {
      lines.push_back(row_of(rows->x, row));
      if (rows->y.data != nullptr) lines.back() += " > " + row_of(rows->y, row);
      if (rows->weights.data != nullptr) lines.back() += " * " + row_of(rows->weights, row);
    }
  }
  return fmt::to_string(fmt::join(lines, "; "));
}

std::string rows_of(std::span<const StoredRows> files, Index chunk_rows) {
  StoredSource source(files, chunk_rows);
  return rows_of(source);
}

std::string matched(const Schema& schema, std::string_view bytes, Use use,
                    const ColumnOptions& columns) {
  const std::array paths = {write_file("new.csv", bytes)};
  const DataOptions options{.columns = columns};
  ModelSource source(paths, options, schema, use, 2, no_notes());
  std::string streamed = rows_of(source);
  EXPECT_EQ(rows_of(std::array{load_for_model(paths[0], options, schema, use, no_notes())}),
            streamed);
  return streamed;
}

std::string matched_with(const Schema& schema, std::string_view bytes, const Dialect& dialect) {
  return rows_of(std::array{
      load_for_model(write_file("new.csv", bytes), {dialect}, schema, Use::predict, no_notes())});
}

std::string notes_of(std::string_view bytes, const DataOptions& options) {
  std::string all;
  load_training_data(std::vector{write_file("t.csv", bytes)}, options,
                     Messages([&](const Note& note) { all += note.text + '\n'; }));
  return all;
}

Schema schema_of(std::string_view bytes, const DataOptions& options) {
  return load_training_data(std::vector{write_file("t.csv", bytes)}, options, no_notes()).schema;
}

std::string columns_of(const Schema& schema) {
  return names_and_categories(schema.inputs) + " > " + names_and_categories(schema.targets);
}

std::string loaded(std::string_view bytes, const DataOptions& options) {
  const TrainingData data =
      load_training_data(std::vector{write_file("t.csv", bytes)}, options, no_notes());
  return columns_of(data.schema) + ": " + rows_of(data.files, bytes.size() < 1000 ? 2 : 5000);
}

std::string refusal(std::string_view bytes, const DataOptions& options) {
  return error_of([&] { loaded(bytes, options); });
}

Result shell(const std::string& line) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  const std::string script =
      fmt::format("PATH='{}':$PATH; {{ {}; }} </dev/null >.out 2>.err", programs.string(), line);
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, take_file(".out"), take_file(".err")};
}

void expect_refused(const std::string& line, int status, std::string_view message) {
  SCOPED_TRACE(line);
  const std::string files = listing();
  const Result result = shell(line);
  EXPECT_EQ(result.status, status);
  EXPECT_TRUE(contains(result.err, message));
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(listing(), files);
}

std::string output_of(const std::string& line) {
  const Result result = shell(line);
  EXPECT_EQ(result.status, 0) << line << '\n' << result.err;
  return result.out;
}

double json_number(const std::string& line, const std::string& key) {
  return nlohmann::json::parse(output_of(line)).at(nlohmann::json::json_pointer("/" + key));
}

Csv::Csv(const std::string& text) {
  const std::vector<std::string> lines = split(text, '\n');
  const std::vector<std::string> names = split(lines.at(0), ',');
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const std::vector<std::string> fields = split(lines[row], ',');
    EXPECT_EQ(fields.size(), names.size()) << lines[row];
    for (std::size_t i = 0; i < names.size(); ++i) columns_[names[i]].push_back(fields.at(i));
  }
}

std::vector<double> Csv::numbers(const std::string& name) const {
  std::vector<double> values;
  for (const std::string& field : text(name)) values.push_back(std::strtod(field.c_str(), nullptr));
  return values;
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

double rms_difference(const std::vector<double>& a, const std::vector<double>& b) {
  EXPECT_EQ(a.size(), b.size());
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(a[i] - b.at(i), 2);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

}  // namespace gprelm::cli
