// The marginal likelihood of an exact process, as a function of its settings. The rows are few, so
// this runs on the CPU whatever the job's device, and every device gets the same settings.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/array.hpp"
#include "data/sample.hpp"

namespace gprelm::detail {

/// A zero-mean Gaussian over some encoded rows' targets, each target with a scale of its own.
class RowGaussian {
 public:
  /// Takes over the lower triangle of the covariance. Nothing if that has no Cholesky factor.
  static std::optional<RowGaussian> of(Backend& cpu, const Array& covariance, ConstMatrix targets);

  /// Minus the log likelihood at the best scales, up to a constant. The rows stand for so many
  /// observations.
  [[nodiscard]] double cost(double observations) const;
  /// The geometric mean of those scales, as variances.
  [[nodiscard]] double variance(double observations) const;

  /// The covariance's inverse is this matrix's transpose times itself.
  [[nodiscard]] Array inverse_factor(Backend& cpu) const;

  struct LeftOut {
    HostMatrix residuals;           ///< A row to a column.
    std::vector<double> variances;  ///< At a scale of 1.
  };
  [[nodiscard]] LeftOut leave_out(Backend& cpu) const;

  Array factor;
  Array solved;                 ///< The inverse times the targets: a column for each.
  std::vector<double> misfits;  ///< The targets' products with those.
};

/// The weighted mean square of the first rows' residuals; with several outputs, the geometric mean.
double mean_square(const HostMatrix& residuals, std::span<const double> weights);

struct ProcessSettings {
  Kernel kernel;
  /// The logarithms of each input's length scale, and then of the noise for a row of weight 1.
  std::vector<double> logs;
};

/// The lower triangle of the kernel matrix plus the constant and the noise. `rows` are encoded.
Array process_covariance(Backend& cpu, const Sample& rows, const ProcessSettings& settings);

/// The likelihood at one setting.
class Evidence {
 public:
  /// `rows` must outlive it.
  Evidence(const Sample& rows, ProcessSettings settings);

  [[nodiscard]] const ProcessSettings& settings() const { return settings_; }
  /// Minus the log likelihood. It is infinite where there is no Cholesky factor, and nothing else
  /// may then be called.
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] const RowGaussian& gaussian() const { return gaussian_.value(); }

  struct Slopes {
    HostMatrix gradient;  ///< Of the cost, with respect to `ProcessSettings::logs`.
    /// The average of the observed and the expected information. It stands in for the Hessian, is
    /// never indefinite, and needs no product of two large matrices.
    HostMatrix information;
  };
  [[nodiscard]] Slopes slopes() const;

 private:
  const Sample* rows_;
  ProcessSettings settings_;
  std::optional<RowGaussian> gaussian_;
  double cost_ = HUGE_VAL;
};

}  // namespace gprelm::detail
