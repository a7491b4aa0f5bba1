#include "support/mixed_tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

namespace gprelm::test {

Column categories(Index count) {
  Column column;
  for (Index code = 0; code < count; ++code)
    column.categories.push_back("c" + std::to_string(code));
  return column;
}

double effect_of(Index category) {
  return Random(7, Random::Purpose::data, static_cast<std::uint32_t>(category)).normal();
}

Table steps(Index rows, std::uint64_t seed) {
  Table table{uniform(4, rows, seed), {1, rows}};
  Random random(seed, Random::Purpose::data, 1);
  for (Index row = 0; row < rows; ++row) {
    double* x = &table.x(0, row);
    x[3] = std::floor(60 * x[3]);
    const double board = (x[0] > 0.3 ? 1 : -1) * (x[1] > 0.6 ? 1 : -0.5) + (x[0] > 0.8 ? 1 : 0);
    const bool missing = random.uniform() < 0.1;
    table.y(0, row) = board + (missing ? -1 : x[2]) + 0.5 * effect_of(static_cast<Index>(x[3])) +
                      0.1 * random.normal();
    if (missing) x[2] = NAN;
  }
  return table;
}

Table step_classes(Index rows, Index classes, std::uint64_t seed) {
  Table table = steps(rows, seed);
  Random random(seed, Random::Purpose::data, 2);
  const auto count = static_cast<double>(classes);
  for (double& y : table.y.values) {
    y = std::clamp(std::floor((y + 0.3 * random.normal() + 1.5) / 4 * count), 0.0, count - 1);
  }
  return table;
}

FitOptions step_options(Index classes, const Compute& compute) {
  return {.schema = {{{}, {}, {}, categories(60)}, {categories(classes)}},
          .impute = true,
          .compute = compute};
}

FitOptions small_mixed_layer(Index classes, const Compute& compute) {
  FitOptions options = step_options(classes, compute);
  options.hidden = 48;
  return options;
}

Values output_of(const Model& model, const HostMatrix& x, std::span<double> Outputs::*field,
                 Index each, const Compute& compute) {
  Values values(static_cast<std::size_t>(x.cols * each));
  Outputs outputs;
  outputs.*field = values;
  model.predict(x.table(), outputs, {.compute = compute});
  return values;
}

bool mentions(const std::vector<std::string>& warnings, std::string_view words) {
  return std::ranges::any_of(
      warnings, [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

double rmse(const Model& model, const Table& table) {
  return score(model, table.rows()).rmse.value();
}
double log_loss(const Model& model, const Table& table) {
  return score(model, table.rows()).log_loss.value();
}

Table rows_from(const Table& table, Index first, Index count) {
  std::vector<Index> chosen(static_cast<std::size_t>(count));
  std::iota(chosen.begin(), chosen.end(), first);
  return table.take(chosen);
}

}  // namespace gprelm::test
