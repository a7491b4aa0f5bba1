#include "cli/data/categories.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "cli/messages.hpp"
#include "cli/table/spelling.hpp"

namespace gprelm::cli {
namespace {

/// One spelling for each number. Other text stays as it is.
std::string canonical(const std::string& spelling) {
  constexpr double exact_integers = 0x1p53;
  const std::optional<double> number = to_number(spelling);
  return number && std::abs(*number) < exact_integers ? fmt::to_string(*number) : spelling;
}

}  // namespace

std::vector<std::string> sorted_categories(std::vector<std::string> spellings) {
  std::vector<std::pair<double, std::string>> keyed;
  for (std::string& spelling : spellings) {
    const std::optional<double> number = to_number(spelling);
    const bool ordered = number && !std::isnan(*number);
    keyed.emplace_back(ordered ? *number : std::numeric_limits<double>::infinity(),
                       std::move(spelling));
  }
  std::ranges::sort(keyed);
  spellings.clear();
  for (auto& [number, spelling] : keyed) {
    if (spellings.empty() || spellings.back() != spelling) spellings.push_back(std::move(spelling));
  }
  return spellings;
}

void warn_of_lookalikes(const Column& column) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& category : column.categories) {
    std::string key = lowercase(trimmed(canonical(category)));
    if (key.ends_with('.')) key.pop_back();
    const auto [earlier, added] = seen.try_emplace(key, category);
    if (added) continue;
    warn(fmt::format("column {} has both {} and {}, which count as different categories",
                     quote(column.name), quote(earlier->second), quote(category)));
    return;
  }
}

void note_lone_categories(const Column& column, std::span<const Index> rows) {
  const auto lone = std::ranges::find(rows, 1);
  if (lone == rows.end() || std::reduce(rows.begin(), rows.end()) < 10 * std::ssize(rows)) return;
  note(fmt::format("column {} has {} found in only one row, such as {}; check the spelling",
                   quote(column.name), count_of(std::ranges::count(rows, 1), "value"),
                   quote(column.categories[lone - rows.begin()])));
}

void recode(Cells& cells, const Column& column, bool closed) {
  if (cells.spellings.empty()) return;
  std::unordered_map<std::string, double> known;
  for (Index code = 0; code < std::ssize(column.categories); ++code) {
    known[column.categories[code]] = static_cast<double>(code);
    known.try_emplace(canonical(column.categories[code]), code);
  }
  std::vector<double> codes;
  for (const std::string& spelling : cells.spellings) {
    const auto entry = known.find(known.contains(spelling) ? spelling : canonical(spelling));
    if (closed && entry == known.end()) {
      fail(Code::data, "{} is a class that the model lacks; fit a new model to all the rows",
           quote(spelling));
    }
    codes.push_back(entry == known.end() ? -1 : entry->second);
  }
  for (double& value : cells.values) {
    if (!std::isnan(value)) value = codes[static_cast<std::size_t>(value)];
  }
  if (const auto unknown = std::ranges::find(codes, -1); unknown != codes.end()) {
    warn(fmt::format("column {} has {} with a value that the fit never saw, such as {}",
                     quote(column.name), count_of(std::ranges::count(cells.values, -1), "row"),
                     quote(cells.spellings[unknown - codes.begin()])));
  }
}

}  // namespace gprelm::cli
