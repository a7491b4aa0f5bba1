#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/schema.hpp"
#include "gprelm/view.hpp"

// Later releases only append fields and enumerators, so set fields by name.

namespace gprelm {

/// The prior covariance of two rows. H is the matrix of the hidden layer's outputs, with a row for
/// each row of the table, and u and v are two of its rows.
enum class Method {
  correlation,  ///< (1 + the correlation of u and v) / 2 (Eq. 29).
  rbf,          ///< exp(-|u - v|^2 / (2 lambda2)). O(N^3) time, unless it has centres.
  polynomial,   ///< (u'v + 1)^degree, at the same cost as `rbf`.
  elm,          ///< u'v: ridge regression on H, or its pseudo-inverse where sigma is 0.
  multilayer,   ///< As `elm`, on the last layer of a stack of ELM autoencoders.
};
/// Where the hidden layer's nodes come from.
enum class Layer {
  grown,   ///< Nodes chosen to fit a bounded sample of the rows.
  random,  ///< The papers' layer: weights and biases uniform on a range.
};
/// What a node of a grown layer is: a sigmoid of a projection, a product of steps on single inputs,
/// or a kernel about a centre.
enum class NodeKind { ridge, box, local };
/// How the targets follow from the function. `gaussian` is least squares, on one-hot targets for
/// classes, and has an exact update and merge. `logistic` is softmax for more than two classes.
enum class Likelihood { automatic, gaussian, logistic };
/// Scales a column to mean 0 and deviation 1, to the range from 0 to 1, or not at all.
enum class Scale { standard, minmax, none };
/// The primal solver's system has a row for each node, and the dual's one for each training row.
enum class Solver { automatic, primal, dual };
/// How a fit sums its rows. The solve and all predictions are in float64 either way.
enum class Precision {
  /// `fast` for a grown layer, wherever that is estimated to move the predictions by under 2% of
  /// their error; otherwise `float64`.
  automatic,
  float64,
  /// Computes the features in float32, rounds them to 8 to 16 bits, and sums their products
  /// exactly. The fit warns where the noise is too small to hide that rounding.
  fast,
};
/// What a prediction's deviation and bounds describe.
enum class Interval {
  calibrated,  ///< A new observation, judged by the errors on the calibration rows.
  paper,       ///< A normal distribution with Eq. 15's deviation, which leaves out the noise.
};

/// How a prediction finds each row's variance, on which deviations, bounds and `novel` rest.
enum class Variance {
  exact,  ///< In O(L^2) time.
  /// From 96 random projections, in O(L) time. The estimate is unbiased, and errs by about 14%,
  /// which hardly moves a calibrated interval. `novel` allows for that, and so flags more rows.
  /// Where it would save little, or the covariance, draws or a deviation's gradient are wanted, it
  /// is `exact`.
  sketched,
};

/// What a regression is fitted to: its targets, their logarithms, or those of 1 + the targets.
enum class Transform { none, log, log1p };

/// Where a job runs.
struct Compute {
  /// "auto", "cpu", "cuda" or "cuda:N". "auto" follows rows that are on a GPU; otherwise it takes
  /// the device that is expected to finish the job first.
  std::string device = "auto";
  int threads = 0;   ///< 0: one for each processor that the program may use.
  Index memory = 0;  ///< A limit on the working bytes on that device. 0: whatever is free.
};

/// What a progress callback is told.
struct Progress {
  std::string_view stage{};  ///< A word or two for display, such as "fitting".
  Index done = 0;            ///< How much of this stage is finished, out of `total`.
  Index total = 0;           ///< 0 where it is not known yet.
};

/// Called on the calling thread: between steps, and about five times a second within a long one,
/// where it may be told the same again. If it returns false, the call throws an `Error` with the
/// code `cancelled`. Whatever it throws passes through.
using ProgressCallback = std::function<bool(const Progress&)>;

struct FitOptions {
  Schema schema{};  ///< Names and categories. An empty list means unnamed numeric columns.
  Method method = Method::correlation;
  /// Default: grown for `correlation`, unless `layer_weights` is given; otherwise random.
  std::optional<Layer> layer{};
  /// L, the number of nodes. Default: as many as help a grown layer, or 200 for a random one.
  std::optional<Index> hidden{};

  /// The noise's standard deviation (not its variance), relative to the prior's. Default: the
  /// value of highest marginal likelihood. Only `elm` and `multilayer` take 0.
  std::optional<double> sigma{};

  /// The interval from which a random layer's weights and biases are drawn. Default: 0 to 1.
  std::optional<std::array<double, 2>> range{};
  /// Whether to divide a random layer's weights as in Eq. 44, which keeps its sigmoids from
  /// saturating. Default: only for `correlation`.
  std::optional<bool> normalize{};
  std::uint64_t seed = 0;

  /// Your own weights for a random layer, in host memory: (D + 1) x L, with the biases in the last
  /// row. An input with categories takes one row for each of them.
  View layer_weights{};

  /// How regression targets are scaled, and a random layer's inputs. (A grown layer scales its
  /// inputs in its own way.) Default: `standard` for a grown layer, `minmax` for a random one.
  std::optional<Scale> scale{};
  Solver solver = Solver::automatic;
  bool impute = false;  ///< Allow NaN among the inputs, now and in predictions.
  Compute compute{};

  ProgressCallback progress{};

  /// The squared width of `rbf`. Default: the value of highest marginal likelihood.
  std::optional<double> lambda2{};
  std::optional<Index> degree{};  ///< For `polynomial`, 1 to 100. Default 5.
  /// For `multilayer`, in place of `hidden`: each layer's nodes. Default 50, 50, 100.
  std::vector<Index> layers{};

  Precision precision = Precision::automatic;

  /// The kinds that a grown layer may use; `hidden` counts them all. Default: all three for
  /// `correlation` with an automatic sigma and a solver other than `dual`; otherwise `ridge` alone.
  std::vector<NodeKind> nodes{};
  /// `automatic` is `logistic` for a classifier with `correlation`, a grown layer, an automatic
  /// sigma and a solver other than `dual`; otherwise `gaussian`.
  Likelihood likelihood = Likelihood::automatic;

  /// For `rbf` and `polynomial`: so many of the rows become inducing points, and the fit streams in
  /// O(N centres^2) time and O(centres^2) memory. Default: none, and the exact N x N matrix.
  std::optional<Index> centres{};

  /// Results stay in the targets' own units. With a transform, the "mean" is the inverse of the
  /// fitted mean, and so estimates a median.
  Transform transform = Transform::none;
};

/// For `update`, `fit_like` and `merge`, which take every other setting from their models.
struct UpdateOptions {
  Compute compute{};
  ProgressCallback progress{};
  /// How the new rows are summed; `merge` has none, and ignores it. `automatic` means `fast` if
  /// the model's own rows were rounded, for as long as rounding stays harmless.
  Precision precision = Precision::automatic;
  /// Only for `update`: each earlier row then counts as this fraction of a row. Above 0, at most 1.
  double forget = 1;
};

struct PredictOptions {
  Interval interval = Interval::calibrated;
  double level = 0.95;  ///< The intervals' nominal coverage, between 0 and 1.
  Compute compute{};
  /// It is not called for a single row that the CPU predicts without allocating.
  ProgressCallback progress{};
  std::uint64_t seed = 0;           ///< For `Outputs::draws`.
  std::vector<double> quantiles{};  ///< For `Outputs::quantiles`: Q probabilities, between 0 and 1.
  Variance variance = Variance::exact;
};

}  // namespace gprelm
