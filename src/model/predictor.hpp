// The part of a model that predicts. training_state.hpp has the part that takes more rows.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/job.hpp"
#include "base/lazy.hpp"
#include "base/shared_cache.hpp"
#include "features/feature_map.hpp"
#include "model/calibration.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

class KernelSystem;

/// What `rbf` and `polynomial` compare a new row with.
struct KernelRows {
  HostMatrix x;                 ///< The distinct training inputs, as the caller gave them.
  std::vector<double> weights;  ///< Of each, summed over the rows that have it.
  /// A polynomial is divided by the square of this, so that it cannot overflow. So this takes the
  /// posterior's deviations to Eq. 15's.
  double scale = 1;
};

/// In host memory. It does not change once `prepare` has been called.
struct Predictor {
  Schema schema;
  bool impute = false;
  Network network;
  double sigma = 0;         ///< As it was given or chosen. The posterior's noise may be larger.
  double observations = 0;  ///< The training rows, less the copies among them.
  /// Without its Gram factor. A kernel's also lacks its basis and factor; see `posterior_on`.
  Posterior posterior;
  KernelRows kernel_rows{};
  Calibration calibration;
  Transform transform = Transform::none;  ///< The schema's scaling is of the transformed targets.
  /// Only for an export, which has no kept rows to make them from. See `reference_rows`.
  HostMatrix reference_rows{};

  /// What is worked out once, so that predicting one row need not.
  struct Prepared {
    std::vector<Rule> rules;
    std::vector<ResidualDistribution> residual_distributions;
    FeatureMap map;
    /// `Calibration::noise_model`, with its nodes' coefficients centred. See `NoiseModelBlock`.
    HostMatrix noise_model;
    HostMatrix had_gaps;  ///< See `ValueStep`.
  };
  std::shared_ptr<const Prepared> prepared{};
  void prepare();

  /// A kernel's whole posterior on each device that has needed it.
  using KernelCache = SharedCache<std::map<int, Posterior>>;
  std::shared_ptr<KernelCache> kernel_cache = std::make_shared<KernelCache>();

  Lazy<Posterior> sketch_cache{};
  /// Whether a sketch saves much. With a kernel group, the features cost as much as the solve.
  [[nodiscard]] bool gains_by_sketch() const;
  /// `sketch_of` the posterior.
  [[nodiscard]] const Posterior& sketch() const;

  [[nodiscard]] Index inputs() const { return network.columns; }
  [[nodiscard]] Index outputs() const { return network.outputs(); }
  /// The pseudo-inverse has none.
  [[nodiscard]] bool has_variance() const { return sigma > 0; }
  [[nodiscard]] bool has_kernel() const { return posterior.form == Posterior::Form::kernel; }
  /// Whether the kernel is `rbf`'s, whose basis is centred.
  [[nodiscard]] bool has_radial_kernel() const {
    return has_kernel() && posterior.kernel.degree == 0;
  }

  /// About how much work one row's prediction takes, and that of so many with any factorisation.
  [[nodiscard]] double row_flops(bool leverage) const;
  [[nodiscard]] double rough_flops(Index rows, bool leverage) const;

  /// That of `rbf` or `polynomial`, with centres or without.
  [[nodiscard]] std::optional<Kernel> method_kernel() const;

  /// Throws unless the values of `x` are allowed as inputs. Warns if it has gaps where the training
  /// rows had none.
  void check_inputs(Job& job, const View& x) const;

  /// The posterior on the job's back end. It may lack its factor unless that is asked for.
  [[nodiscard]] Posterior posterior_on(Job& job, bool with_factor) const;

  /// A kernel's system on that basis, without targets. Throws first if it would not fit.
  [[nodiscard]] KernelSystem kernel_system(Job& job,
                                           std::shared_ptr<const KernelBasis> basis) const;
};

}  // namespace gprelm::detail
