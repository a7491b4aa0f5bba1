// The columns that `predict` writes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace gprelm::cli {

/// The predictions for one chunk of rows at a time, and their lines of CSV. Kept columns come
/// first. Quantiles and contributions come last, so that they move no other column.
class PredictionTable {
 public:
  /// Both must outlive it.
  PredictionTable(const Model& model, const PredictArguments& arguments);

  [[nodiscard]] Index values_per_row() const;
  /// Throws if a name that was asked for would come twice.
  [[nodiscard]] std::string header_line(std::span<const std::string> kept_names) const;

  /// Returns the library's warnings.
  std::vector<std::string> compute(const View& x);
  [[nodiscard]] Index novel_rows() const;
  /// `kept` has the same number of fields for each row.
  void write(std::span<const std::string> kept, Output& output) const;

 private:
  [[nodiscard]] std::vector<std::string> usual_names() const;
  [[nodiscard]] std::vector<std::string> added_names() const;
  [[nodiscard]] std::string prefix_of(Index output) const;

  const Model& model_;
  const PredictArguments& arguments_;
  PredictOptions options_;
  std::vector<std::string> labels_;  ///< As CSV; empty for regression.
  std::vector<std::vector<double>>
      values_;  ///< The probabilities, or the mean, deviation and bounds.
  std::vector<Index> codes_;
  std::vector<std::uint8_t> novel_;
  std::vector<double> quantiles_;
  std::vector<double> contributions_;
};

}  // namespace gprelm::cli
