// Gaussian-process extreme learning machines: the C++ API. There are N rows, D inputs, L hidden
// nodes and M outputs (targets, or classes). Equation numbers are those of Ye et al. (2023), and
// docs/mathematics.md has a glossary.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gprelm/error.hpp"
#include "gprelm/model.hpp"
#include "gprelm/options.hpp"
#include "gprelm/schema.hpp"
#include "gprelm/version.h"
#include "gprelm/view.hpp"

namespace gprelm {

/// Fits a model. The primal solver takes O(NL^2) time and O(L^2) memory; the dual one O(N^3) and
/// O(N^2). Throws `Error`, or whatever the source or the progress callback threw.
GPRELM_CXX_API Model fit(const Rows& rows, const FitOptions& options = {});
GPRELM_CXX_API Model fit(Source& source, const FitOptions& options = {});

// `update`, `fit_like` and `merge` apply to `correlation`, `elm` and models with centres. Each
// returns the posterior that one fit of all its rows would give with the same scaling and layer
// (and, in fast precision, the same number of bits), and calibrates its intervals again. Where the
// first fit chose sigma itself, `update` and `merge` choose it again. An exact process keeps its
// kernel, and gains a node for each new row; see docs/small-designs.md.

/// A new model of the rows of `model` and these rows together. It reads these once. Up to 64 rows
/// take O(L^2) time each as a rule, and leave sigma and the calibration as they were until a
/// hundred or more have come; see docs/real-tables.md.
GPRELM_CXX_API Model update(const Model& model, const Rows& rows,
                            const UpdateOptions& options = {});
GPRELM_CXX_API Model update(const Model& model, Source& source, const UpdateOptions& options = {});

/// A model of these rows alone, with the schema, method, layer and sigma of `like`, so that the two
/// can be merged.
GPRELM_CXX_API Model fit_like(const Model& like, const Rows& rows,
                              const UpdateOptions& options = {});
GPRELM_CXX_API Model fit_like(const Model& like, Source& source, const UpdateOptions& options = {});

/// One model of all the models' rows. They must have the same schema, scaling, method, layer, seed
/// and setting of sigma, as `fit_like` ensures. Otherwise this throws, and names the difference.
GPRELM_CXX_API Model merge(std::span<const Model> models, const UpdateOptions& options = {});
/// The same of `count` models that need not fit in memory together. It calls `model` once with each
/// number from 0, in order, and keeps only the first.
GPRELM_CXX_API Model merge(Index count, const std::function<Model(Index)>& model,
                           const UpdateOptions& options = {});

/// Scores that do not apply to the task are unset. With several targets, each score is the mean
/// over the targets.
struct Scores {
  Index rows = 0;
  std::optional<double> rmse{};
  std::optional<double> mae{};
  std::optional<double> r2{};        ///< Unset where every target is constant.
  std::optional<double> coverage{};  ///< The fraction of the targets within their intervals.
  std::optional<double> accuracy{};
  std::optional<double> log_loss{};
  std::vector<std::string> warnings{};
  /// The area under the ROC curve. For more than two classes, the mean of each against the rest.
  /// Unset if the rows all have one class.
  std::optional<double> auc{};
  /// An interval's width, plus 2 / (1 - level) times the distance by which it misses its target.
  std::optional<double> interval_score{};
};

/// Scores a model on these rows, each of which counts by its weight. The class code -1 stands for a
/// class that the model does not know, and so counts as a wrong answer.
GPRELM_CXX_API Scores score(const Model& model, const Rows& rows,
                            const PredictOptions& options = {});
GPRELM_CXX_API Scores score(const Model& model, Source& source, const PredictOptions& options = {});

struct ValidationOptions {
  FitOptions fit{};
  Index folds = 5;
  Index repeats = 1;  ///< How many times the rows are shuffled and divided into folds.

  /// The grid is every combination of these four lists. A list that is not empty replaces the field
  /// of the same name in `fit`.
  std::vector<Index> hidden{};
  std::vector<double> sigma{};
  std::vector<double> lambda2{};
  std::vector<Index> degree{};
};

/// One point of the grid, and its means over all the folds.
struct Trial {
  /// Each setting is unset where it does not apply, or where each fold chose its own.
  std::optional<Index> hidden{};
  std::optional<double> sigma{};
  std::optional<double> lambda2{};
  std::optional<Index> degree{};

  /// These have `rmse`, `mae` and `r2`, or `accuracy`. Only the best trial's folds are calibrated,
  /// so only its `test` has the other scores too.
  Scores train{};
  Scores test{};
  double test_deviation = 0;  ///< The standard deviation of the folds' test RMSE or accuracy.
  double jitter = 0;          ///< The largest of any fold.

  /// The time that one fold takes to fit, and to predict its test rows. Work that trials have in
  /// common is split evenly among them.
  double train_seconds = 0;
  double test_seconds = 0;
};

struct Validation {
  std::vector<Trial> trials{};  ///< `sigma` varies fastest, and `hidden` slowest.
  Index best = 0;               ///< The first trial of least test RMSE, or greatest test accuracy.
  std::vector<std::string> warnings{};
};

/// Repeated k-fold cross-validation: shuffled, and stratified for classes. Copies of a row stay in
/// one fold, and so do groups. With times, each fold is fitted to earlier rows only. Each fold
/// learns its own scaling and has its own layer. This copies the whole table to host memory as
/// doubles, and each fold copies it once more while it runs; `Compute::memory` does not count those
/// copies.
GPRELM_CXX_API Validation cross_validate(const Rows& rows, const ValidationOptions& options = {});

struct Device {
  std::string name{};  ///< As `Compute::device` takes it.
  bool available = false;
  std::string description{};  ///< What it is, or why it cannot be used.
  /// Free bytes. Asking a GPU for those would create a context on it, so a GPU that this process
  /// has not used gives its total memory instead.
  Index memory = 0;
};

/// The CPU, then each GPU, or one unavailable entry "cuda" that says why there is none.
GPRELM_CXX_API std::vector<Device> devices();

/// `GPRELM_VERSION` of the library that is loaded.
GPRELM_CXX_API int version();

}  // namespace gprelm
