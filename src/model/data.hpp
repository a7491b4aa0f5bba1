#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/job.hpp"
#include "gprelm/model.hpp"
#include "model/calibration.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

class KernelSystem;

/// Counts of rows are exact in a double up to here.
inline constexpr Index most_rows = Index{1} << 53;

/// Everything in a model, in host memory.
struct ModelData {
  Method method = Method::correlation;
  Schema schema;
  std::vector<double> tail_scales;  ///< See `input_terms`.
  Info info;
  bool impute = false;
  bool filled = false;  ///< Whether any training row had a gap.
  bool automatic_sigma = false;
  double observations = 0;  ///< The training rows, less the copies among them.
  /// An estimate for the N x N matrix plus the noise, in the units of `Posterior::noise`.
  double largest_eigenvalue = 0;

  std::vector<HostMatrix> stack;  ///< See `Network`.
  HostMatrix nodes;
  std::vector<double> shaping_keys;  ///< Sorted, of the rows for which nodes were selected.
  Posterior posterior;               ///< For a kernel, without its basis and factor.
  Calibration calibration;

  // For a kernel: the distinct inputs as the caller gave them, their summed weights, and what
  // takes the posterior's deviations to Eq. 15's.
  HostMatrix kernel_rows;
  std::vector<double> kernel_weights;
  double kernel_scale = 1;

  /// A kernel's whole posterior on each device that has needed it.
  struct Rebuilt {
    std::mutex mutex;
    std::map<int, Posterior> posteriors;
  };
  std::shared_ptr<Rebuilt> rebuilt = std::make_shared<Rebuilt>();

  /// What `wrap` works out once, so that predicting one row need not.
  struct Prepared {
    Network network;
    std::vector<Rule> rules;
    std::vector<ResidualDistribution> residual_distributions;
    FeatureMap map;
    /// `Calibration::head`, with the coefficients of its nodes centred. See `NoiseModelBlock`.
    HostMatrix head;
  };
  std::shared_ptr<const Prepared> prepared;

  [[nodiscard]] Layer layer() const { return info.layer == "grown" ? Layer::grown : Layer::random; }
  [[nodiscard]] Network network() const;

  /// About how much work one row's hidden outputs take.
  [[nodiscard]] double layer_flops() const;

  /// Throws unless the values of `x` are allowed as inputs.
  void check_inputs(Job& job, const View& x) const;

  /// The posterior on the job's back end. It may lack its factor unless that is asked for.
  [[nodiscard]] Posterior posterior_on(Job& job, bool with_factor) const;

  /// A kernel's system on that basis, without targets. Throws first if it would not fit.
  [[nodiscard]] KernelSystem kernel_system(Job& job,
                                           std::shared_ptr<const KernelBasis> basis) const;

  static Model wrap(ModelData data);
  static const ModelData& of(const Model& model) { return *model.data_; }
};

}  // namespace gprelm::detail
