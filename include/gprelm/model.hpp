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
  Index rows = 0;     ///< Training rows whose weight was above 0.
  Index inputs = 0;   ///< D.
  Index outputs = 0;  ///< M: the number of targets, or of classes.
  Index hidden = 0;   ///< L; for `multilayer`, the last layer's nodes.
  double sigma = 0;
  /// What had to be added to sigma^2; a warning says so too. For `rbf` and `polynomial` it is a
  /// share of each row's prior variance.
  double jitter = 0;
  std::uint64_t seed = 0;
  std::string method{};
  std::string layer{};
  std::string solver{};  ///< "primal" or "dual".
  std::string route{};   ///< "plain" or "stable": how the Gram matrix was formed.
  std::string device{};  ///< "cpu" or "cuda:N".

  /// Of the scaled targets, each times the root of its weight, at the most likely amplitude.
  double log_marginal_likelihood = 0;
  /// Each target's leave-one-out RMSE, or one error rate, on rows that did not shape the layer.
  std::vector<double> estimated_error{};
  Index calibration_rows = 0;  ///< The distinct rows behind that estimate and the intervals.
  /// For each input, its share in how the mean varies over those rows. The shares add up to 1, or
  /// are all 0 if the mean does not vary.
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
  Index bits = 0;                     ///< To how many bits, at the coarsest. 0 for "float64".
  /// Rounding acts on the solve as though this had been added to sigma^2. 0 for "float64".
  double rounding_ridge = 0;
};

/// Where `Model::predict` writes: row-major arrays, in the targets' own units. What is left
/// empty is not computed. The mean costs O(DL) a row, and the variance O(L^2).
struct Outputs {
  std::span<double> mean{};  ///< N x M (Eq. 14). For classes, the one-hot outputs.
  /// N x M. A new observation's deviation, or Eq. 15's under `Interval::paper`. This and the
  /// bounds are for a row of average weight; for classes they exist only under `Interval::paper`.
  std::span<double> deviation{};
  std::span<double> lower{};        ///< N x M.
  std::span<double> upper{};        ///< N x M.
  std::span<Index> label{};         ///< N class codes.
  std::span<double> probability{};  ///< N x M, for classes. The largest is the label's.
  /// N flags: 1 for a row unlike the training rows, for which no coverage is promised.
  std::span<std::uint8_t> novel{};
  /// N x M. The deviation of the function itself, without the noise.
  std::span<double> function_deviation{};
  /// M x N x N. Each output's joint covariance, whose diagonal is `function_deviation` squared.
  std::span<double> covariance{};
  /// N x M x D. The mean's derivatives; 0 with respect to categories and missing values.
  std::span<double> gradient{};

  /// Where all the arrays lie: `host`, or the number of the GPU that is then to compute them. An
  /// array that is not in that GPU's memory is refused before any is written. Your own work on them
  /// must be finished, or queued on the legacy default stream; they are complete on return.
  int device = host;
};

namespace detail {
struct ModelData;
}

/// A fitted model. It never changes: copies share it, and any number of threads may use it.
class GPRELM_API Model {
 public:
  /// Throws if the file is damaged or has a later format.
  static Model load(const std::filesystem::path& path);

  /// The file appears whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// The same as `load` and `save`, with the file's bytes in memory.
  static Model from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const Schema& schema() const;
  [[nodiscard]] const Info& info() const;

  /// The mean at each row of `x` (N x D), as N x M values in row-major order.
  [[nodiscard]] std::vector<double> predict(const View& x) const;

  /// Fills `outputs` for the rows of `x`, and returns any warnings. Except for the covariance,
  /// working memory does not grow with N. One row in host memory starts no thread and allocates
  /// nothing, except with `rbf` and `polynomial`. Those two factorise their N x N matrix again when
  /// a loaded model is first asked for a variance, and keep the factor.
  std::vector<std::string> predict(  // NOLINT(modernize-use-nodiscard)
      const View& x, const Outputs& outputs, const PredictOptions& options = {}) const;

  /// Writes H, the hidden layer's outputs at the rows of `x`, to `out`: N x `Info::hidden` values
  /// in row-major order. For `multilayer` it is the last layer's. `device` is as `Outputs::device`.
  /// It returns any warnings, as does the next.
  std::vector<std::string> hidden_layer(  // NOLINT(modernize-use-nodiscard)
      const View& x, std::span<double> out, int device = host, const Compute& compute = {}) const;

  /// Writes the prior covariance of each row of `x` with each row of `y` to `out`, in row-major
  /// order and without the noise. That is Eq. 29's C for `correlation`, the kernel on rows of H for
  /// `rbf` and `polynomial`, and otherwise those rows' products. It takes O(L) time an entry, and
  /// holds the hidden layer of `y` whole. `device` is as `Outputs::device`.
  std::vector<std::string> kernel_matrix(  // NOLINT(modernize-use-nodiscard)
      const View& x, const View& y, std::span<double> out, int device = host,
      const Compute& compute = {}) const;

  /// For rows that were among the training rows, with their weights: N x M residuals, each what a
  /// fit without that row would have left, with the same scaling, layer and sigma.
  [[nodiscard]] std::vector<double> leave_one_out(const Rows& rows,
                                                  const Compute& compute = {}) const;

  /// The numerical rank of the N x N matrix plus sigma^2 I: how many of its eigenvalues pass
  /// N * 2^-52 times the largest. Unless `Info::condition` shows it to be full, this computes them;
  /// it returns nothing if that needs a matrix of more than 10,240 rows.
  [[nodiscard]] std::optional<Index> rank(const Compute& compute = {}) const;

 private:
  friend struct detail::ModelData;
  explicit Model(std::shared_ptr<const detail::ModelData> data);

  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace gprelm
