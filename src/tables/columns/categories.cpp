#include "tables/columns/categories.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "tables/messages.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

/// Notes categories that have only one row where the others have many.
void note_lone_categories(const Column& column, const Labels& labels, const Messages& messages) {
  const auto& entries = labels.entries;
  // Among more than this, rare ones are to be expected.
  constexpr std::size_t most = 1000;
  if (entries.size() > most) return;
  const auto lone = std::ranges::find(entries, 1, &Labels::Entry::rows);
  if (lone == entries.end() || labels.values < 10 * std::ssize(entries)) return;
  messages.note(fmt::format(
      "column {} has {} found in only one row, such as {}; check the spelling", quote(column.name),
      count_of(std::ranges::count(entries, 1, &Labels::Entry::rows), "value"), quote(lone->text)));
}

double numeric_order(std::string_view text) {
  const std::optional<double> number = to_number(text);
  return number && !std::isnan(*number) ? *number : std::numeric_limits<double>::infinity();
}

}  // namespace

void warn_of_lookalikes(const Column& column, const Messages& messages) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& category : column.categories) {
    std::string key = lowercase(canonical(category));
    if (key.ends_with('.')) key.pop_back();
    const auto [earlier, added] = seen.try_emplace(key, category);
    if (added) continue;
    messages.warn(fmt::format("column {} has both {} and {}, which count as different categories",
                              quote(column.name), quote(earlier->second), quote(category)));
    return;
  }
}

void sort_categories(std::vector<std::string>& categories) {
  std::ranges::sort(categories, {},
                    [](std::string_view text) { return std::pair(numeric_order(text), text); });
}

std::vector<double> sort_categories(const Labels& labels, Column& column,
                                    const Messages& messages) {
  std::vector<std::tuple<double, std::string_view, std::size_t>> keyed;
  keyed.reserve(labels.entries.size());
  for (const Labels::Entry& entry : labels.entries) {
    keyed.emplace_back(numeric_order(entry.text), entry.text, keyed.size());
  }
  std::ranges::sort(keyed);
  std::vector<double> codes(keyed.size());
  for (const auto& [number, text, code] : keyed) {
    codes[code] = static_cast<double>(column.categories.size());
    column.categories.emplace_back(text);
  }
  if (!labels.declared) {
    warn_of_lookalikes(column, messages);
    note_lone_categories(column, labels, messages);
  }
  return codes;
}

}  // namespace gprelm::tables
