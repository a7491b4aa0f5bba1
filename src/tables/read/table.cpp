#include "tables/read/table.hpp"

#include <algorithm>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/containers.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/lines.hpp"

namespace gprelm::tables {
namespace {

/// A table in UTF-8 needs no option, whatever the model's was in.
bool is_plainly_utf8(const Input& input, const std::string& other_encoding) {
  const std::string_view lines = input.held().substr(0, input.held().find_last_of("\r\n"));
  if (lines.find('\0') != std::string_view::npos || !is_utf8(lines)) return false;
  const std::string name = lowercase(other_encoding);
  const bool wide = name.starts_with("ucs") || (name.starts_with("utf") && !name.ends_with('7'));
  return wide || std::ranges::any_of(lines, [](unsigned char byte) { return byte >= 0x80; });
}

std::unique_ptr<Table> open_text(Input input, const Dialect& dialect, const Expected& expected) {
  Lines titles(input);
  while (titles.number() + 1 < dialect.header_line && titles.wait()) continue;

  const auto sparse = [&](std::string_view head) {
    return !dialect.delimiter && is_libsvm(head, expected);
  };
  Head head = peek_head(input, expected.predicting);
  while (head.paused && !is_arff(head.text) && !sparse(head.text) &&
         !shows_columns(head.text, dialect, expected)) {
    input.fill();
    head = peek_head(input, true);
  }
  if (head.text.find('\0') != std::string_view::npos) {
    refuse_binary_container(input);
    fail(Code::data,
         "{} has NUL bytes, so it is not UTF-8 text; if it is other text, name the encoding, as in "
         "--encoding UTF-16",
         input.name());
  }
  if (head.text.empty()) return {};
  if (is_arff(head.text)) return open_arff(std::move(input));
  // A copy, as moving the input may move the bytes that it holds.
  const std::string text(head.text);
  if (sparse(text)) return open_libsvm(std::move(input), dialect, expected);
  return open_delimited(std::move(input), text, dialect, expected);
}

}  // namespace

std::string file_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string numbered_name(std::size_t column) { return fmt::format("column{}", column + 1); }

std::string Header::describe(std::size_t column) const {
  const bool has_name = column < names.size() && names[column] != numbered_name(column);
  return has_name ? fmt::format("column {} {}", column + 1, quote(names[column]))
                  : fmt::format("column {}", column + 1);
}

std::unique_ptr<Table> open_table(const std::string& path, const Dialect& dialect,
                                  const Messages& messages, const Expected& expected) {
  Input input(path, messages);
  if (input.starts_with("\x93NUMPY")) return open_npy(std::move(input));
  if (input.starts_with("PAR1\x15")) return open_parquet(input);
  refuse_container(input);
  const std::string& remembered = expected.remembered.encoding;
  if (!dialect.encoding.empty()) {
    input.decode(dialect.encoding);
  } else if (!remembered.empty() && !is_plainly_utf8(input, remembered)) {
    input.decode(remembered);
  }
  if (input.starts_with("\xEF\xBB\xBF")) input.take(3);
  return open_text(std::move(input), dialect, expected);
}

bool StreamedTable::read(RowReader& reader, Index most) {
  const auto deadline = Input::Clock::now() + Input::patience;
  for (Index rows = 0; rows < most;) {
    if (read_row(reader)) {
      ++rows;
    } else if (input_.ended()) {
      finish();
      return false;
    } else if (input_.is_ready(deadline)) {
      input_.fill();
    } else {
      break;
    }
  }
  return true;
}

void refuse_wide_table(const std::string& file) {
  fail(Code::data, "{} has more than {} columns, which is the limit", file, most_columns);
}

void check_name(const std::string& file, std::string_view name) {
  if (is_utf8(name)) return;
  fail(Code::data,
       "{}: the column name {} is not UTF-8; name the encoding, as in --encoding WINDOWS-1252",
       file, quote(name));
}

}  // namespace gprelm::tables
