#include "data/checks.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

double value_at(Backend& home, const View& view, Cell cell) {
  return home.gather(view, std::array{cell.row})(cell.col, 0);
}

std::string remedy(double value, const Column& column, const Rule& rule) {
  if (std::isnan(value)) return "missing values are allowed only among inputs, with impute on";
  if (column.categories.empty()) {
    return fmt::format("values must be finite, and at most {} in size", largest_value);
  }
  return fmt::format("its codes are the whole numbers from {} to {}", rule.low, rule.high);
}

}  // namespace

void check_shape(const View& view, std::string_view name, Index cols) {
  if (view.rows < 0) fail(Code::data, "{} has {} rows", name, view.rows);
  if (view.cols != cols) fail(Code::data, "{} has {} columns, not {}", name, view.cols, cols);
  if (view.data == nullptr && view.rows > 0) {
    fail(Code::data, "{} has {} rows but a null pointer", name, view.rows);
  }
  const std::uintptr_t size = view.type == View::Type::float32 ? sizeof(float) : sizeof(double);
  if (reinterpret_cast<std::uintptr_t>(view.data) % size != 0) {
    fail(Code::data, "{} is not aligned to its {}-byte elements", name, size);
  }
  if (view.device < host) fail(Code::data, "{} is on device {}, which is none", name, view.device);
}

void check_shapes(const Rows& rows, const Schema& schema) {
  check_shapes(rows, std::ssize(schema.inputs), std::ssize(schema.targets));
}

void check_shapes(const Rows& rows, Index inputs, Index targets) {
  check_shape(rows.x, "x", inputs);
  const auto check_beside = [&](const View& view, std::string_view name, Index cols) {
    if (view.rows != rows.x.rows) {
      fail(Code::data, "x has {} rows but {} has {}", rows.x.rows, name, view.rows);
    }
    check_shape(view, name, cols);
    if (view.device != rows.x.device) fail(Code::data, "x and {} are on different devices", name);
  };
  check_beside(rows.y, "y", targets);
  for (const auto& [view, name] :
       {std::pair(rows.weights, "weights"), {rows.groups, "groups"}, {rows.times, "times"}}) {
    if (view.data != nullptr || view.rows != 0) check_beside(view, name, 1);
  }
}

std::vector<Rule> rules_of(const std::vector<Column>& columns, Allowance allowance) {
  std::vector<Rule> rules(columns.size(), Rule{.may_be_missing = allowance.missing});
  for (std::size_t col = 0; col < columns.size(); ++col) {
    if (columns[col].categories.empty()) continue;
    rules[col].low = allowance.unknown_code ? -1 : 0;
    rules[col].high = static_cast<double>(columns[col].categories.size() - 1);
    rules[col].whole = true;
  }
  return rules;
}

std::vector<Moments> check_values(Job& job, const View& view, const char* name,
                                  const std::vector<Column>& columns, Allowance allowance,
                                  const View& weights, Index first) {
  const std::vector<Rule> rules = rules_of(columns, allowance);
  Backend& home = job.home_of(view);
  Scan scan = home.scan(view, rules, weights);
  if (const auto cell = scan.invalid) {
    const double value = value_at(home, view, *cell);
    fail_at({name, first + cell->row, cell->col}, "row {} has {} in column \"{}\"; {}",
            first + cell->row + 1, std::isnan(value) ? "NaN" : fmt::to_string(value),
            columns[cell->col].name, remedy(value, columns[cell->col], rules[cell->col]));
  }
  return std::move(scan.columns);
}

Moments check_weights(Job& job, const Rows& rows, Index first) {
  if (rows.weights.data == nullptr) return {static_cast<double>(rows.x.rows), 1, 0, 1, 1};
  constexpr Rule rule{.low = 0, .high = 1e50};
  Backend& home = job.home_of(rows.weights);
  const Scan scan = home.scan(rows.weights, std::array{rule}, rows.weights);
  if (const auto cell = scan.invalid) {
    fail_at({"weights", first + cell->row}, "row {} has weight {}; weights lie between 0 and {}",
            first + cell->row + 1, value_at(home, rows.weights, *cell), rule.high);
  }
  return scan.columns.front();
}

void check_groups_and_times(Job& job, const Rows& rows, Index first) {
  for (const auto& [view, table, name] :
       {std::tuple(rows.groups, "groups", "group"), {rows.times, "times", "time"}}) {
    if (view.data == nullptr) continue;
    Backend& home = job.home_of(view);
    if (const auto cell = home.scan(view, std::array{Rule{}}, {}).invalid) {
      fail_at({table, first + cell->row}, "row {} has the {} {}; every row needs a finite one",
              first + cell->row + 1, name, value_at(home, view, *cell));
    }
  }
}

}  // namespace gprelm::detail
