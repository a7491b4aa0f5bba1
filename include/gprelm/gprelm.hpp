// Gaussian-process extreme learning machines. Equation numbers are those of Ye et al. (2023).
#pragma once

#include <optional>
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

struct Device {
  std::string name{};  ///< As `Compute::device` takes it.
  bool available = false;
  std::string description{};  ///< What it is, or why it cannot be used.
  Index memory = 0;           ///< Free bytes.
};

/// The CPU, then each GPU, or one unavailable entry "cuda" that says why there is none.
GPRELM_API std::vector<Device> devices();

}  // namespace gprelm
