#include "cli/table/table.hpp"

#include <utility>

#include "cli/messages.hpp"
#include "cli/table/formats.hpp"
#include "cli/table/spelling.hpp"

namespace gprelm::cli {
namespace {

void refuse_other_formats(Input& input) {
  constexpr auto npos = std::string_view::npos;
  const std::string head = lowercase(input.peek(std::size_t{1} << 16U));
  if (head.starts_with("pk\3\4")) {
    fail(Code::data, "{} is a zip archive (.xlsx and .npz files are); save it as CSV or .npy",
         input.name());
  }
  if (head.find('\0') != npos) {
    fail(Code::data,
         "{} has NUL bytes, so it is not UTF-8 text; if it is other text, name the encoding, as in "
         "--encoding UTF-16",
         input.name());
  }
  if (head.find("\n@attribute") != npos) {
    fail(Code::data, "{} is an ARFF or KEEL file; save it as CSV or .npy", input.name());
  }
  if (is_sparse_row(head.substr(0, head.find('\n')))) {
    fail(Code::data, "{} is a LIBSVM file; save it as CSV or .npy", input.name());
  }
}

}  // namespace

std::string numbered_name(std::size_t column) { return fmt::format("column{}", column + 1); }

std::string Header::describe(std::size_t column) const {
  const bool has_name = column < names.size() && names[column] != numbered_name(column);
  return has_name ? fmt::format("column {} {}", column + 1, quote(names[column]))
                  : fmt::format("column {}", column + 1);
}

std::unique_ptr<Table> open_table(const std::string& path, const Dialect& dialect,
                                  std::span<const std::string> expected_names) {
  Input input(path);
  if (input.peek(6) == "\x93NUMPY") return open_npy(std::move(input));
  if (!dialect.encoding.empty()) input.decode(dialect.encoding);
  if (input.peek(3) == "\xEF\xBB\xBF") input.take(3);
  refuse_other_formats(input);
  return open_delimited(std::move(input), dialect, expected_names);
}

}  // namespace gprelm::cli
