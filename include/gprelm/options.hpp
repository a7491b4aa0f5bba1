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

// Later releases only append fields and enumerators. Set fields by name.

namespace gprelm {

enum class Method {
  correlation,  ///< The correlation of two rows of H (Eq. 29).
  rbf,          ///< exp(-|u - v|^2 / (2 lambda2)) on rows of H. O(N^3) time, O(N^2) memory.
  polynomial,   ///< (u'v + 1)^degree on rows of H, at the same cost.
  elm,          ///< Ridge regression on H, or its pseudo-inverse where sigma is 0.
  multilayer,   ///< Stacked ELM autoencoders, then as `elm`.
};
enum class Layer {
  grown,   ///< Nodes chosen to fit a bounded sample of the rows.
  random,  ///< The papers' layer: weights and biases uniform on a range.
};
enum class Scale { standard, minmax, none };
enum class Solver { automatic, primal, dual };
/// How a fit sums its rows. The solve and all predictions are in float64 either way.
enum class Precision {
  /// `fast` for a grown layer, wherever that moves the predictions by under 2% of their error;
  /// otherwise `float64`.
  automatic,
  float64,
  /// Features in float32, rounded to 8 to 16 bits, and their products summed exactly. It warns
  /// where the noise is too small for that.
  fast,
};
enum class Interval {
  calibrated,  ///< For a new observation, from the errors on rows that did not shape the layer.
  paper,       ///< Normal, with Eq. 15's deviation. It leaves out the noise.
};

/// Where a job runs.
struct Compute {
  /// "auto", "cpu", "cuda" or "cuda:N". "auto" follows rows that are on a GPU; otherwise it takes
  /// the device that is expected to finish the job first.
  std::string device = "auto";
  int threads = 0;   ///< 0: one for each processor that the program may use.
  Index memory = 0;  ///< Most working bytes on that device. 0: whatever is free.
};

struct Progress {
  std::string_view stage{};
  Index done = 0;
  Index total = 0;  ///< 0 where it is not known yet.
};

struct FitOptions {
  Schema schema{};  ///< Names and categories. Either list may be empty: plain numbers.
  Method method = Method::correlation;
  /// Default: grown for `correlation`, unless `layer_weights` is given; otherwise random.
  std::optional<Layer> layer{};
  std::optional<Index> hidden{};  ///< Nodes, L. Default: as many as help if grown, 200 if random.

  /// The noise's deviation (not its square), in scaled units. Default: the most likely one. Only
  /// `elm` and `multilayer` take 0.
  std::optional<double> sigma{};

  std::optional<std::array<double, 2>> range{};  ///< Of a random layer's weights. Default 0, 1.
  /// Divide a random layer as in Eq. 44. Default: only for `correlation`.
  std::optional<bool> normalize{};
  std::uint64_t seed = 0;

  /// Your own draw of a random layer, in host memory: (D + 1) x L, biases last. A column with
  /// categories takes one row for each of them.
  View layer_weights{};

  /// Of regression targets and, for a random layer, inputs. Default: standard; minmax if random.
  std::optional<Scale> scale{};
  Solver solver = Solver::automatic;
  bool impute = false;  ///< Allow NaN among the inputs, now and in predictions.
  Compute compute{};

  /// Called on the calling thread between steps. Returning false cancels the fit.
  std::function<bool(const Progress&)> progress{};

  std::optional<double> lambda2{};  ///< For `rbf`. Default: the most likely one.
  std::optional<Index> degree{};    ///< For `polynomial`, 1 to 100. Default 5.
  /// For `multilayer`, in place of `hidden`: each layer's nodes. Default 50, 50, 100.
  std::vector<Index> layers{};

  Precision precision = Precision::automatic;
};

/// For `update`, `fit_like` and `merge`, which take all else from their models.
struct UpdateOptions {
  Compute compute{};
  std::function<bool(const Progress&)> progress{};
  /// Of the new rows. `automatic` is `fast` if the model's own rows were, while that stays
  /// harmless.
  Precision precision = Precision::automatic;
};

struct PredictOptions {
  Interval interval = Interval::calibrated;
  double level = 0.95;
  Compute compute{};
  /// As for a fit. It is not called for a single row.
  std::function<bool(const Progress&)> progress{};
};

}  // namespace gprelm
