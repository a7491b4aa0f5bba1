#include "cuda/common.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "cuda/device.hpp"

namespace gprelm::bench {

std::string environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

const Table& table_of(Index rows) {
  static std::map<Index, Table> tables;
  return tables.try_emplace(rows, rows, 1).first->second;
}

PlacedRows::PlacedRows(Index count, int device) {
  const Table& table = table_of(count);
  rows_ = table.rows(count);
  if (device == host) return;
  x_ = upload(table.x);
  y_ = upload(table.y);
  rows_ = rows_at(x_.get(), y_.get(), count, device);
}

std::string place(int device) { return device == host ? "host" : "device"; }

void warm_up(const Rows& rows, const FitOptions& options) {
  const Index count = std::min<Index>(rows.x.rows, 10'000);
  fit({.x = rows.x.slice(0, count), .y = rows.y.slice(0, count)}, options);
}

double disagreement(const Model& model, const Model& other) {
  constexpr Index count = 1000;
  const Table table(count, 2);
  const std::vector<double> mean = model.predict(table.rows(count).x);
  const std::vector<double> other_mean = other.predict(table.rows(count).x);
  double largest = 0;
  for (Index i = 0; i < count; ++i) {
    const double difference = std::abs(mean[i] - other_mean[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  const auto [least, most] = std::ranges::minmax(table.y);
  return largest / (most - least);
}

std::string arithmetic_of(const Model& model) {
  const Info& info = model.info();
  return info.bits > 0 ? fmt::format("{} bits", info.bits)
                       : fmt::format("float64, {} route", info.route);
}

}  // namespace gprelm::bench
