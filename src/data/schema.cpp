#include "data/schema.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "base/fail.hpp"
#include "base/limits.hpp"
#include "data/encoding.hpp"

namespace gprelm::detail {
namespace {

/// A model file holds names as JSON text. A fit should find out before it starts that it could not.
void require_utf8(const std::string& text) {
  try {
    static_cast<void>(nlohmann::json(text).dump());
  } catch (const nlohmann::json::exception&) {
    fail(Code::data, "the name {:?} is not UTF-8", text);
  }
}

void complete_columns(std::vector<Column>& columns, const View& view, std::string_view name,
                      Index most, bool effects) {
  const Index count = columns.empty() ? view.cols : std::ssize(columns);
  Index encoded = count;
  for (const Column& column : columns) {
    const Index categories = std::ssize(column.categories);
    if (categories > most_categories) {
      fail(Code::data, R"(column "{}" has {} categories; use at most {})", column.name, categories,
           most_categories);
    }
    encoded += std::max<Index>(
        (effects ? std::min(categories, most_indicators_beside_effects) : categories) - 1, 0);
  }
  if (count < 1 || encoded > most) {
    fail(Code::data, "{} has {} columns and categories; it needs 1 to {}", name, encoded, most);
  }
  columns.resize(static_cast<std::size_t>(count));
  for (Index number = 1; Column & column : columns) {
    if (column.name.empty()) column.name = fmt::format("{}{}", name, number);
    ++number;
    require_utf8(column.name);
    std::set<std::string_view> seen;
    for (const std::string& category : column.categories) {
      require_utf8(category);
      if (!seen.insert(category).second) {
        fail(Code::data, R"(column "{}" lists the category "{}" twice)", column.name, category);
      }
    }
    if (column.date && (name != "x" || !column.categories.empty())) {
      fail(Code::data, R"(column "{}" is marked as a date, which only a numeric input can be)",
           column.name);
    }
    column = {.name = column.name, .categories = column.categories, .date = column.date};
  }
}

}  // namespace

Schema complete_schema(Schema schema, const Rows& rows, bool effects) {
  complete_columns(schema.inputs, rows.x, "x", most_inputs, effects);
  complete_columns(schema.targets, rows.y, "y", most_outputs, false);
  for (const Column& target : schema.targets) {
    if (!target.categories.empty() && schema.targets.size() > 1) {
      fail(Code::data, "the target \"{}\" has classes, so it must be the only one", target.name);
    }
  }
  for (const auto& [key, text] : schema.metadata) {
    require_utf8(key);
    require_utf8(text);
  }
  return schema;
}

}  // namespace gprelm::detail
