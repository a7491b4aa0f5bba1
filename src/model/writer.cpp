#include "model/writer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "bisect.hpp"
#include "fail.hpp"

namespace gprelm::detail {
namespace {

/// The z for which a standard normal lies within [-z, z] with this probability.
double normal_bound(double level) {
  return bisect(0, 10, 64,
                [&](double z) { return 1 - level - std::erfc(z / std::numbers::sqrt2); });
}

template <class T>
void put(std::span<T> output, Index at, T value) {
  if (!output.empty()) output[at] = value;
}

}  // namespace

Writer::Writer(const ModelData& model, Index rows, const Outputs& out,
               const PredictOptions& options)
    : model_(model), out_(out), options_(options), outputs_(model.info.outputs) {
  if (!(options.level > 0 && options.level < 1)) {
    fail(Code::option, "level is {}; it must lie between 0 and 1, such as 0.95", options.level);
  }
  // Each of these names what an output does not apply to, or is empty.
  const bool classes = model.schema.classifies();
  const std::string_view labels = classes ? "" : "regression";
  const std::string_view variance =
      model.info.has_variance ? "" : "a model with sigma 0, which has no variance";
  const std::string_view bounds = classes && variance.empty() && options.interval != Interval::paper
                                      ? "classes, unless interval is paper"
                                      : variance;
  const auto check = [&](std::size_t size, std::string_view name, Index each,
                         std::string_view obstacle = {}) {
    if (size == 0) return;
    if (!obstacle.empty()) fail(Code::option, "outputs.{} does not apply to {}", name, obstacle);
    if (static_cast<double>(size) != static_cast<double>(rows) * static_cast<double>(each)) {
      fail(Code::data, "outputs.{} has room for {} values, not {} x {}", name, size, rows, each);
    }
  };
  check(out.mean.size(), "mean", outputs_);
  check(out.deviation.size(), "deviation", outputs_, bounds);
  check(out.lower.size(), "lower", outputs_, bounds);
  check(out.upper.size(), "upper", outputs_, bounds);
  check(out.label.size(), "label", 1, labels);
  check(out.probability.size(), "probability", outputs_, labels);
  check(out.novel.size(), "novel", 1, variance);
  check(out.function_deviation.size(), "function_deviation", outputs_, variance);
  check(out.covariance.size(), "covariance", outputs_ * rows, variance);
  check(out.gradient.size(), "gradient", outputs_ * model.info.inputs);
}

Wanted Writer::wanted() const {
  const bool leverage = wants_bounds() || !out_.novel.empty() || !out_.function_deviation.empty();
  return leverage ? Wanted::leverage : Wanted::mean;
}

std::optional<std::string> Writer::warning() const {
  const double needed = std::ceil(2 / (1 - options_.level) - 1 - 1e-6);
  const Index rows = model_.calibration.honest;
  if (!needs_noise_head() || static_cast<double>(rows) >= needed) return std::nullopt;
  return fmt::format(
      "{} calibration rows are too few for level {}, which needs {}: the bounds are extrapolated",
      rows, options_.level, needed);
}

double Writer::unit_variance(Index output) const {
  return target(output).scale * target(output).scale * model_.posterior.misfit[output] /
         model_.observations;
}

void Writer::write(Index first, const Evaluation& fitted, const Evaluation& noise) const {
  for (Index row = 0; row < fitted.values.cols; ++row) {
    const Index at = (first + row) * outputs_;
    for (Index output = 0; output < outputs_; ++output) {
      put(out_.mean, at + output, mean(fitted, output, row));
      put(out_.probability, at + output, fitted.mean(output, row));
      if (out_.function_deviation.empty()) continue;
      out_.function_deviation[at + output] =
          std::sqrt(unit_variance(output) * fitted.leverage(row));
    }
    if (!out_.label.empty()) out_.label[first + row] = fitted.largest(0, outputs_, row);
    if (!out_.probability.empty()) {
      softmax(model_.calibration.sharpness, out_.probability.subspan(at, outputs_));
    }
  }
  if (wants_bounds()) write_bounds(first, fitted, noise);
}

void Writer::write_bounds(Index first, const Evaluation& fitted, const Evaluation& noise) const {
  const Calibration& calibration = model_.calibration;
  const bool calibrated = needs_noise_head();
  // What a row's spread is multiplied by.
  double deviation = 1;
  double upper = calibrated ? 0 : normal_bound(options_.level);
  double lower = -upper;
  for (Index output = 0; output < outputs_; ++output) {
    if (calibrated) {
      const ScoreLaw& law = model_.prepared->score_laws[output];
      deviation = law.deviation();
      lower = law.quantile((1 - options_.level) / 2);
      upper = law.quantile((1 + options_.level) / 2);
    }
    for (Index row = 0; row < fitted.values.cols; ++row) {
      const double leverage = fitted.leverage(row);
      const double spread =
          target(output).scale *
          (calibrated ? calibration.spread(output, noise.mean(output, row),
                                           1 / calibration.mean_weight + leverage)
                      : model_.amplitude * std::sqrt(model_.posterior.noise * leverage));
      const Index at = (first + row) * outputs_ + output;
      put(out_.deviation, at, spread * deviation);
      put(out_.lower, at, mean(fitted, output, row) + spread * lower);
      put(out_.upper, at, mean(fitted, output, row) + spread * upper);
    }
  }
}

void Writer::write_novelty(Index first, const View& x, const Evaluation& fitted) const {
  const Calibration& calibration = model_.calibration;
  for (Index row = 0; row < x.rows; ++row) {
    bool novel = fitted.leverage(row) > calibration.leverage_limit;
    for (Index col = 0; col < x.cols && !novel; ++col) {
      const double value = element(x, row, col);
      novel = value < calibration.box(0, col) || value > calibration.box(1, col);
    }
    out_.novel[first + row] = static_cast<std::uint8_t>(novel);
  }
}

void Writer::write_gradients(Index first, const View& x, Index output, ConstMatrix slopes) const {
  for (Index row = 0; row < x.rows; ++row) {
    const auto out = out_.gradient.subspan(((first + row) * outputs_ + output) * x.cols, x.cols);
    std::ranges::fill(out, 0);
    for (Index input = 0; input < slopes.rows; ++input) {
      const Term& term = model_.prepared->network.inputs[input];
      out[term.column] +=
          target(output).scale * slopes(input, row) * term.slope(element(x, row, term.column));
    }
  }
}

void Writer::write_covariance(const HostMatrix& joint_leverage) const {
  for (Index output = 0; output < outputs_; ++output) {
    std::ranges::transform(joint_leverage.values,
                           out_.covariance.begin() + output * joint_leverage.view().size(),
                           [&](double leverage) { return unit_variance(output) * leverage; });
  }
}

}  // namespace gprelm::detail
