#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tables/columns/load.hpp"

namespace gprelm::cli {

using namespace tables;

/// For a test that calls the table readers and does not look at their notes.
inline Messages no_notes() {
  return Messages([](const Note&) {});
}

/// A test that runs in a new, empty folder.
class InFolder : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::filesystem::path earlier_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

/// Returns the name.
std::string write_file(const std::string& name, std::string_view bytes);
std::string read_file(const std::string& name);

/// The names in the current folder, sorted, with spaces between them.
std::string listing();

testing::AssertionResult contains(std::string_view text, std::string_view part);

/// The message of the `Error` that `action` throws.
std::string error_of(const std::function<void()>& action);

/// Rows as the library gets them: "1 2 > 3; 4 5 > 6", with any weight after a *.
std::string rows_of(Source& source);
std::string rows_of(std::span<const StoredRows> files, Index chunk_rows = 2);

/// The rows that a model takes from this file, which is named new.csv.
std::string matched(const Schema& schema, std::string_view bytes, Use use = Use::predict,
                    const ColumnOptions& columns = {});

/// The same, for `predict` with this dialect.
std::string matched_with(const Schema& schema, std::string_view bytes, const Dialect& dialect);

/// The notes and warnings of a fit of this file, one to a line.
std::string notes_of(std::string_view bytes, const DataOptions& options = {});

/// The columns that a fit of this file would take.
Schema schema_of(std::string_view bytes, const DataOptions& options = {});

/// As in "a b{red,blue} > y".
std::string columns_of(const Schema& schema);

/// The columns that a fit of this file would take, a colon, and the rows.
std::string loaded(std::string_view bytes, const DataOptions& options = {});

/// Why a fit cannot take this file, which is named t.csv.
std::string refusal(std::string_view bytes, const DataOptions& options = {});

struct Result {
  int status = 0;
  std::string out{};
  std::string err{};
};

/// Runs a line of shell in which `gprelm` is the built program.
Result shell(const std::string& line);

/// Expects a line to fail with this status and message, printing nothing else and leaving no new
/// file.
void expect_refused(const std::string& line, int status, std::string_view message);

/// The standard output of a line that must succeed.
std::string output_of(const std::string& line);

/// The number under a key of the JSON object that the line prints.
double json_number(const std::string& line, const std::string& key);

/// A CSV text without quotes, by column.
class Csv {
 public:
  explicit Csv(const std::string& text);

  [[nodiscard]] const std::vector<std::string>& text(const std::string& name) const {
    return columns_.at(name);
  }
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const;

 private:
  std::map<std::string, std::vector<std::string>> columns_;
};

std::string first_line(const std::string& text);

double rms_difference(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace gprelm::cli
