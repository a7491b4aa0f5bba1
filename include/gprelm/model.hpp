#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/error.hpp"
#include "gprelm/options.hpp"
#include "gprelm/schema.hpp"
#include "gprelm/view.hpp"

namespace gprelm {

/// How a model was fitted.
struct Info {
  Index rows = 0;     ///< Training rows whose weight was above 0, less what was forgotten.
  Index inputs = 0;   ///< D.
  Index outputs = 0;  ///< M: the number of targets, or of classes.
  Index hidden = 0;   ///< L; for `multilayer`, the last layer's nodes.
  double sigma = 0;   ///< The noise's standard deviation, as given or as chosen.
  /// What the solver had to add to sigma^2 to keep the system solvable; a warning says so too. For
  /// `rbf` and `polynomial` it is relative: a fraction of each row's prior variance.
  double jitter = 0;
  std::uint64_t seed = 0;
  std::string method{};  ///< The name of a `Method`.
  std::string layer{};   ///< "grown" or "random".
  std::string solver{};  ///< "primal" or "dual".
  std::string route{};   ///< "plain" or "stable": how the Gram matrix was formed.
  std::string device{};  ///< "cpu" or "cuda:N".

  /// The log marginal likelihood of the scaled targets, each multiplied by the square root of its
  /// weight, at the most likely kernel scale. 0 where sigma is 0.
  double log_marginal_likelihood = 0;
  /// The leave-one-out error on the calibration rows: an RMSE for each target, in its own units, or
  /// for classes a single error rate. An RMSE allows for the gain from averaging any forests.
  /// With groups or times it is the error on new groups, or on later rows; see `held_out_by`.
  std::vector<double> estimated_error{};
  /// The number of distinct training rows behind that estimate and the intervals. They are rows for
  /// which no node of the layer was selected.
  Index calibration_rows = 0;
  /// For each input, the fraction of the mean's variation between training rows that is due to it.
  /// The fractions add up to 1, or are all 0 if the mean does not vary.
  std::vector<double> importance{};

  std::vector<std::string> warnings{};

  double lambda2 = 0;           ///< For `rbf`, else 0.
  Index degree = 0;             ///< For `polynomial`, else 0.
  std::vector<Index> layers{};  ///< For `multilayer`, each layer's nodes.
  /// False where sigma is 0. There are then no deviations, bounds, covariance or `novel`.
  bool has_variance = true;
  /// An estimate of the condition number of the N x N matrix plus sigma^2 I, whichever solver ran.
  double condition = 0;

  std::string precision = "float64";  ///< "fast" if the features of any rows were rounded.
  Index bits = 0;  ///< The fewest bits that any were rounded to. 0 for "float64".
  /// Rounding acts on the solve as though this had been added to sigma^2. 0 for "float64".
  double rounding_ridge = 0;

  std::string likelihood = "gaussian";  ///< Or "logistic".
  /// The nodes of each `NodeKind`, which add up to `hidden`.
  Index ridge_nodes = 0;
  Index box_nodes = 0;
  Index local_nodes = 0;
  /// One for each target. They differ only where a default fit finds some noisier than others, and
  /// `sigma` is then that of the most precise.
  std::vector<double> target_sigmas{};
  Index centres = 0;  ///< For `rbf` and `polynomial` with `FitOptions::centres`, else 0.
  std::string transform = "none";  ///< The name of a `Transform`.
  /// What the error estimate and the intervals held out: "rows", "groups", "times" or "groups and
  /// times".
  std::string held_out_by = "rows";
};

/// The arrays that `Model::predict` fills: row-major, and in the targets' own units. A field that
/// is left empty is not computed. The mean costs O(DL) a row. Deviations, bounds and `novel` need
/// the variance, which costs O(L^2) a row, or for `rbf` and `polynomial` the square of the number
/// of training rows. With centres, or local nodes, the mean also costs the square of their number.
struct Outputs {
  std::span<double> mean{};  ///< N x M (Eq. 14). For classes, the one-hot outputs, which under
  ///< the logistic likelihood are the probabilities.
  /// N x M. The standard deviation of a new observation of average weight, or Eq. 15's under
  /// `Interval::paper`. For classes, this and the bounds exist only under `Interval::paper`.
  std::span<double> deviation{};
  std::span<double> lower{};  ///< N x M. The interval's lower bound, at `PredictOptions::level`.
  std::span<double> upper{};  ///< N x M. Its upper bound.
  std::span<Index> label{};   ///< N class codes.
  std::span<double> probability{};  ///< N x M, for classes. The largest is the label's.
  /// N flags: 1 for a row unlike the training rows, for which no coverage is promised.
  std::span<std::uint8_t> novel{};
  /// N x M. The deviation of the function itself, without the noise.
  std::span<double> function_deviation{};
  /// M x N x N. Each output's joint covariance, whose diagonal is `function_deviation` squared.
  std::span<double> covariance{};
  /// N x M x D. The mean's derivatives; 0 with respect to categories and missing values.
  std::span<double> gradient{};

  /// Where all the arrays lie: `host`, or the number of a GPU, which then also computes them. An
  /// array that is not in that GPU's memory is refused before any is written. Your own work on the
  /// arrays must be finished, or be queued on the legacy default stream. The results are complete
  /// when the call returns.
  int device = host;

  /// N x M x D, for regression. The derivatives of `function_deviation`, as `gradient` is the
  /// mean's.
  std::span<double> deviation_gradient{};
  /// M x S x N, for regression and any S. Each output's S joint draws of the function at the rows,
  /// from the normal distribution of `mean` and `covariance`. They take O(N^3) time.
  std::span<double> draws{};
  /// N x M x Q. The quantiles that `PredictOptions::quantiles` names, of the distribution that
  /// gives the bounds.
  std::span<double> quantiles{};

  /// Unless this is null, it gets the device that computed the results: "cpu" or "cuda:N".
  std::string* computed_on = nullptr;
};

namespace detail {
struct ModelData;
}

/// A fitted model. It never changes: copies share it, and any number of threads may use it. One
/// that has been moved from throws.
class GPRELM_CXX_API Model {
 public:
  /// Opens a file of this release's format or an earlier one. Throws if the file is damaged, or
  /// needs a later release.
  static Model load(const std::filesystem::path& path);

  /// Writes the current format. The file appears whole or not at all. It holds some of the training
  /// rows, so treat it as you treat the data.
  void save(const std::filesystem::path& path) const;

  /// Writes a much smaller file that only predicts, and holds no training rows; `load` opens it.
  /// Its means are the same, and its bounds within about 1e-4 of the targets' deviation. Throws for
  /// `rbf` and `polynomial` without centres, which consist of their rows. Returns any warnings,
  /// such as that some nodes lie on training inputs.
  std::vector<std::string> export_to(  // NOLINT(modernize-use-nodiscard)
      const std::filesystem::path& path) const;

  /// The same as `load` and `save`, with the file's bytes in memory.
  static Model from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const Schema& schema() const;
  [[nodiscard]] const Info& info() const;

  /// The mean at each row of `x` (N x D), as N x M values in row-major order.
  [[nodiscard]] std::vector<double> predict(const View& x) const;

  /// Fills `outputs` for the rows of `x`, and returns any warnings. Except for the covariance and
  /// draws, working memory does not grow with N.
  ///
  /// On the CPU it allocates nothing after its first call, unless it has a warning to give; a
  /// single row needs under 16 KB of stack. That does not hold for the
  /// covariance, draws, a batch under `Compute::memory`, or `rbf` or `polynomial` without centres.
  /// A file of such a model lacks the factor of its kernel matrix, so a loaded model computes it
  /// when first asked for a variance, and keeps it.
  std::vector<std::string> predict(  // NOLINT(modernize-use-nodiscard)
      const View& x, const Outputs& outputs, const PredictOptions& options = {}) const;

  /// Writes N x M x (D + 1) values to `out`, in host memory: what each input contributes to each
  /// output's mean (for classes, its probability), and then the baseline. They add up to the mean.
  /// A row costs as much as about 32 D means. Returns any warnings.
  std::vector<std::string> contributions(  // NOLINT(modernize-use-nodiscard)
      const View& x, std::span<double> out, const PredictOptions& options = {}) const;

  /// Writes H, the hidden layer's outputs at the rows of `x`, to `out`: N x `Info::hidden` values
  /// in row-major order. For `multilayer` they are the last layer's. `device` says where `out`
  /// lies, as `Outputs::device` does. Returns any warnings.
  std::vector<std::string> hidden_layer(  // NOLINT(modernize-use-nodiscard)
      const View& x, std::span<double> out, int device = host, const Compute& compute = {},
      const ProgressCallback& progress = {}) const;

  /// Writes the prior covariance of each row of `x` with each row of `y` to `out`, in row-major
  /// order and without the noise. That is Eq. 29's C for `correlation`, the kernel on rows of H for
  /// `rbf` and `polynomial`, and otherwise those rows' products. It takes O(L) time an entry, and
  /// holds H for all of `y` in memory. `device` and the result are as for `hidden_layer`.
  std::vector<std::string> kernel_matrix(  // NOLINT(modernize-use-nodiscard)
      const View& x, const View& y, std::span<double> out, int device = host,
      const Compute& compute = {}, const ProgressCallback& progress = {}) const;

  /// The N x M leave-one-out residuals: each row's target, less what a fit without that row would
  /// have predicted with the same scaling, layer and sigma. `rows` must be training rows, with the
  /// weights that they had in the fit. Throws if the fit passes through one of them so closely that
  /// rounding error hides its residual.
  [[nodiscard]] std::vector<double> leave_one_out(const Rows& rows, const Compute& compute = {},
                                                  const ProgressCallback& progress = {}) const;

  /// The numerical rank of the N x N matrix plus sigma^2 I: how many of its eigenvalues pass
  /// N * 2^-52 times the largest. Unless `Info::condition` shows the rank to be full, this computes
  /// the eigenvalues. It returns nothing if that would need a matrix of more than 10,240 rows.
  [[nodiscard]] std::optional<Index> rank(const Compute& compute = {},
                                          const ProgressCallback& progress = {}) const;

 private:
  friend struct detail::ModelData;
  explicit Model(std::shared_ptr<const detail::ModelData> data);

  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace gprelm
