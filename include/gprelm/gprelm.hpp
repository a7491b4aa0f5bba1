// Gaussian-process extreme learning machines. Equation numbers are those of Ye et al. (2023).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gprelm/error.hpp"
#include "gprelm/model.hpp"
#include "gprelm/options.hpp"
#include "gprelm/schema.hpp"
#include "gprelm/view.hpp"

namespace gprelm {

/// Fits a model. The primal solver takes O(NL^2) time and O(L^2) memory; the dual one O(N^3) and
/// O(N^2). Throws `Error`, or whatever the source or the progress callback threw.
GPRELM_API Model fit(const Rows& rows, const FitOptions& options = {});
GPRELM_API Model fit(Source& source, const FitOptions& options = {});

// The next three are for `correlation` and `elm`. Each result is the posterior that one fit of all
// its rows would give with the same scaling and layer, and in fast precision the same bits. An
// automatic sigma is chosen again, and the intervals are calibrated again.

/// The model with more rows. It reads them once.
GPRELM_API Model update(const Model& model, const Rows& rows, const UpdateOptions& options = {});
GPRELM_API Model update(const Model& model, Source& source, const UpdateOptions& options = {});

/// A model of these rows alone, with the schema, method, layer and sigma of `like`.
GPRELM_API Model fit_like(const Model& like, const Rows& rows, const UpdateOptions& options = {});
GPRELM_API Model fit_like(const Model& like, Source& source, const UpdateOptions& options = {});

/// One model of all the models' rows. Throws, naming the difference, unless they are alike.
GPRELM_API Model merge(std::span<const Model> models, const UpdateOptions& options = {});

/// Scores that do not apply to the task are unset. With several targets, each is their mean.
struct Scores {
  Index rows = 0;
  std::optional<double> rmse{};
  std::optional<double> mae{};
  std::optional<double> r2{};  ///< Unset where every target is constant.
  std::optional<double> coverage{};
  std::optional<double> accuracy{};
  std::optional<double> log_loss{};
  std::vector<std::string> warnings{};
};

/// Scores a model, each row counting by its weight. Class code -1 is a class unknown to the model.
GPRELM_API Scores score(const Model& model, const Rows& rows, const PredictOptions& options = {});
GPRELM_API Scores score(const Model& model, Source& source, const PredictOptions& options = {});

struct ValidationOptions {
  FitOptions fit{};
  Index folds = 5;
  Index repeats = 1;

  /// The grid is every combination of these. A list that is not empty replaces its field in `fit`.
  std::vector<Index> hidden{};
  std::vector<double> sigma{};
  std::vector<double> lambda2{};
  std::vector<Index> degree{};
};

/// One point of the grid, and its means over all the folds.
struct Trial {
  /// Unset where it does not apply, or where each fold chose its own.
  std::optional<Index> hidden{};
  std::optional<double> sigma{};
  std::optional<double> lambda2{};
  std::optional<Index> degree{};

  /// `rmse`, `mae` and `r2`, or `accuracy`.
  Scores train{};
  Scores test{};
  double test_deviation = 0;  ///< Of the test RMSE or accuracy, from fold to fold.
  double jitter = 0;          ///< The largest of any fold.

  /// To fit, and to predict the test rows. Work that trials share is split evenly among them.
  double train_seconds = 0;
  double test_seconds = 0;
};

struct Validation {
  std::vector<Trial> trials{};  ///< `sigma` varies fastest, and `hidden` slowest.
  Index best = 0;               ///< The first trial of least test RMSE, or greatest test accuracy.
  std::vector<std::string> warnings{};
};

/// Repeated k-fold cross-validation: shuffled, and stratified for classes. Each fold learns its own
/// scaling and has its own layer. It copies the rows to host memory.
GPRELM_API Validation cross_validate(const Rows& rows, const ValidationOptions& options = {});

struct Device {
  std::string name{};  ///< As `Compute::device` takes it.
  bool available = false;
  std::string description{};  ///< What it is, or why it cannot be used.
  /// Free bytes. Asking a GPU would start it, so one that this process has not used gives its
  /// total.
  Index memory = 0;
};

/// The CPU, then each GPU, or one unavailable entry "cuda" that says why there is none.
GPRELM_API std::vector<Device> devices();

}  // namespace gprelm
