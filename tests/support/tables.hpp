// Made-up tables, and shorthand for fitting them. A HostMatrix holds one row to a column.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/matrix.hpp"
#include "base/random.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::test {

using detail::HostMatrix;
using detail::Random;
using Values = std::vector<double>;

struct Table {
  HostMatrix x;
  HostMatrix y;
  Values weights{};

  [[nodiscard]] Index size() const { return x.cols; }
  [[nodiscard]] Rows rows() const;
  [[nodiscard]] Table take(const std::vector<Index>& chosen) const;
  [[nodiscard]] Table first(Index count) const;
};

HostMatrix uniform(Index rows, Index cols, std::uint64_t seed, double low = 0, double high = 1);

/// Inputs uniform on [0, 1], and one target from them.
Table make_table(Index rows, Index inputs, std::uint64_t seed,
                 const std::function<double(const double* x, Random& random)>& target);

/// Friedman's first function, plus normal noise.
double friedman_value(const double* x);
Table friedman(Index rows, std::uint64_t seed = 1, double noise = 1, Index inputs = 5);

/// Three overlapping classes, by the sectors of a square. `class_schema` names them.
Table sectors(Index rows, std::uint64_t seed = 1);
Schema class_schema();

/// A numeric CSV file under GPRELM_DATA_DIR, with the target last. Nothing if that is not set.
std::optional<Table> shared_table(const std::string& name, Index columns);

FitOptions random_layer(Index hidden, std::optional<double> sigma, const Compute& compute = {});

/// Everything that a regression predicts for each row.
struct Prediction {
  Values mean;
  Values deviation;
  Values lower;
  Values upper;
  std::vector<std::uint8_t> novel;
  std::vector<std::string> warnings;

  [[nodiscard]] double novel_fraction() const;
};

Prediction predict(const Model& model, const HostMatrix& x, const PredictOptions& options = {});
Prediction predict_paper(const Model& model, const HostMatrix& x, const Compute& compute = {});

/// A fit's warnings, less those of wild targets, skewed targets and uneven weights.
std::vector<std::string> numerical_warnings(const Model& model);

/// These give infinity for NaN or unequal lengths.
double largest_difference(std::span<const double> a, std::span<const double> b);
double largest_relative_difference(std::span<const double> a, std::span<const double> expected);

/// Feeds a table in chunks of the given sizes, over and over, from one buffer that it reuses.
class Chunks final : public Source {
 public:
  Chunks(const Table& table, std::vector<Index> sizes) : table_(table), sizes_(std::move(sizes)) {}
  void rewind() override;
  std::optional<Rows> next() override;
  int passes = 0;

 private:
  const Table& table_;
  std::vector<Index> sizes_;
  Table chunk_;
  Index row_ = 0;
  std::size_t number_ = 0;
};

/// A file's bytes.
std::string contents(const std::filesystem::path& path);

/// A folder that is removed with this object.
struct Scratch {
  Scratch();
  ~Scratch();
  std::filesystem::path path;
};

}  // namespace gprelm::test
