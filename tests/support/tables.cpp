#include "support/tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <limits>
#include <numbers>
#include <numeric>

namespace gprelm::test {
namespace {

double largest(std::span<const double> a, std::span<const double> b, bool relative) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (a.size() != b.size()) return infinity;
  double result = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    const double difference = std::abs(a[at] - b[at]) / (relative ? std::abs(b[at]) : 1);
    if (std::isnan(difference)) return infinity;
    result = std::max(result, difference);
  }
  return result;
}

std::vector<Index> counting(Index first, Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

Rows Table::rows() const {
  return {x.table(), y.table(),
          weights.empty() ? View{} : View::row_major(weights.data(), size(), 1)};
}

Table Table::take(const std::vector<Index>& chosen) const {
  Table result{{x.rows, std::ssize(chosen)}, {y.rows, std::ssize(chosen)}};
  for (Index at = 0; at < result.size(); ++at) {
    for (Index i = 0; i < x.rows; ++i) result.x(i, at) = x(i, chosen[at]);
    for (Index i = 0; i < y.rows; ++i) result.y(i, at) = y(i, chosen[at]);
    if (!weights.empty()) result.weights.push_back(weights[chosen[at]]);
  }
  return result;
}

Table Table::first(Index count) const { return take(counting(0, count)); }

HostMatrix uniform(Index rows, Index cols, std::uint64_t seed, double low, double high) {
  Random random(seed, Random::Purpose::data);
  HostMatrix matrix(rows, cols);
  for (double& value : matrix.values) value = random.uniform(low, high);
  return matrix;
}

Table make_table(Index rows, Index inputs, std::uint64_t seed,
                 const std::function<double(const double*, Random&)>& target) {
  Table table{uniform(inputs, rows, seed), {1, rows}};
  Random random(seed, Random::Purpose::data, 1);
  for (Index row = 0; row < rows; ++row) table.y(0, row) = target(&table.x(0, row), random);
  return table;
}

double friedman_value(const double* x) {
  return 10 * std::sin(std::numbers::pi * x[0] * x[1]) + 20 * (x[2] - 0.5) * (x[2] - 0.5) +
         10 * x[3] + 5 * x[4];
}

Table friedman(Index rows, std::uint64_t seed, double noise, Index inputs) {
  return make_table(rows, inputs, seed, [&](const double* x, Random& random) {
    return friedman_value(x) + noise * random.normal();
  });
}

Table sectors(Index rows, std::uint64_t seed) {
  return make_table(rows, 2, seed, [](const double* x, Random& random) {
    const double across = x[0] - 0.5 + 0.05 * random.normal();
    const double up = x[1] - 0.5 + 0.05 * random.normal();
    return std::floor(1.5 * (std::atan2(up, across) / std::numbers::pi + 1));
  });
}

Schema class_schema() { return {.targets = {{.name = "sector", .categories = {"a", "b", "c"}}}}; }

std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::optional<Table> shared_table(const std::string& name, Index columns) {
  const char* folder = std::getenv("GPRELM_DATA_DIR");
  if (folder == nullptr) return std::nullopt;
  std::ifstream file(std::filesystem::path(folder) / name);
  file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  Table table{{columns - 1, 0}, {1, 0}};
  Index col = 0;
  for (double value = 0; file >> value; file.ignore()) {
    (++col % columns == 0 ? table.y : table.x).values.push_back(value);
  }
  table.x.cols = table.y.cols = col / columns;
  return table;
}

FitOptions random_layer(Index hidden, std::optional<double> sigma, const Compute& compute) {
  return {.layer = Layer::random, .hidden = hidden, .sigma = sigma, .compute = compute};
}

double Prediction::novel_fraction() const {
  return static_cast<double>(std::ranges::count(novel, 1)) / static_cast<double>(novel.size());
}

Prediction predict(const Model& model, const HostMatrix& x, const PredictOptions& options) {
  const Values room(x.cols * model.info().outputs);
  Prediction p{room, room, room, room, std::vector<std::uint8_t>(x.cols), {}};
  p.warnings = model.predict(x.table(),
                             {.mean = p.mean,
                              .deviation = p.deviation,
                              .lower = p.lower,
                              .upper = p.upper,
                              .novel = p.novel},
                             options);
  return p;
}

Prediction predict_paper(const Model& model, const HostMatrix& x, const Compute& compute) {
  return predict(model, x, {.interval = Interval::paper, .compute = compute});
}

std::vector<std::string> numerical_warnings(const Model& model) {
  std::vector<std::string> warnings = model.info().warnings;
  for (const char* words : {"far beyond the others", "the errors grow with the target",
                            "nearly all the weight", "fit a new model to all the rows"}) {
    std::erase_if(warnings,
                  [&](const std::string& text) { return text.find(words) != std::string::npos; });
  }
  return warnings;
}

double largest_difference(std::span<const double> a, std::span<const double> b) {
  return largest(a, b, false);
}

double largest_relative_difference(std::span<const double> a, std::span<const double> expected) {
  return largest(a, expected, true);
}

void Chunks::rewind() {
  row_ = 0;
  number_ = 0;
  ++passes;
}

std::optional<Rows> Chunks::next() {
  std::ranges::fill(chunk_.x.values, std::nan(""));
  if (row_ == table_.size()) return std::nullopt;
  const Index count = std::min(sizes_[number_++ % sizes_.size()], table_.size() - row_);
  chunk_ = table_.take(counting(row_, count));
  row_ += count;
  return chunk_.rows();
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "gprelm-XXXXXX";
  path = mkdtemp(name.data());
}

Scratch::~Scratch() { std::filesystem::remove_all(path); }

}  // namespace gprelm::test
