#include "model/request.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/bisect.hpp"
#include "base/fail.hpp"
#include "features/kernel_group.hpp"
#include "model/destination.hpp"
#include "posterior/sketch.hpp"

namespace gprelm::detail {
namespace {

/// The z for which a standard normal lies within [-z, z] with this probability.
double normal_bound(double level) {
  return bisect(0, 10, 64,
                [&](double z) { return 1 - level - std::erfc(z / std::numbers::sqrt2); });
}

}  // namespace

Request::Request(const Predictor& model, Index rows, const AllOutputs& out,
                 const PredictOptions& options)
    : model_(model), out_(out), options_(options) {
  if (!(options.level > 0 && options.level < 1)) {
    fail(Code::option, "level is {}; it must lie between 0 and 1, such as 0.95", options.level);
  }
  if (options.variance != Variance::exact && options.variance != Variance::sketched)
    fail(Code::option, "variance is {}; use exact or sketched", static_cast<int>(options.variance));
  for (const double probability : options.quantiles) {
    if (probability > 0 && probability < 1) continue;
    fail(Code::option, "a quantile is {}; each must lie between 0 and 1, such as 0.9", probability);
  }
  // Each of these names what an output does not apply to, or is empty.
  const bool classes = model.schema.classifies();
  const std::string_view labels = classes ? "" : "regression";
  const std::string_view variance =
      model.has_variance() ? "" : "a model with sigma 0, which has no variance";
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
  const Index outputs = model.outputs();
  check(out.mean.size(), "mean", outputs);
  check(out.deviation.size(), "deviation", outputs, bounds);
  check(out.lower.size(), "lower", outputs, bounds);
  check(out.upper.size(), "upper", outputs, bounds);
  check(out.quantiles.size(), "quantiles", outputs * std::ssize(options.quantiles), bounds);
  check(out.label.size(), "label", 1, labels);
  check(out.real_label.size(), "label", 1, labels);
  check(out.probability.size(), "probability", outputs, labels);
  check(out.novel.size(), "novel", 1, variance);
  check(out.real_novel.size(), "novel", 1, variance);
  check(out.function_deviation.size(), "function_deviation", outputs, variance);
  check(out.covariance.size(), "covariance", outputs * rows, variance);
  check(out.gradient.size(), "gradient", outputs * model.inputs());
  const std::string_view numbers = classes ? "classes" : variance;
  check(out.deviation_gradient.size(), "deviation_gradient", outputs * model.inputs(), numbers);
  const Index draws = std::ssize(out.draws) / std::max<Index>(outputs * rows, 1);
  check(out.draws.size(), "draws", outputs * std::max<Index>(draws, 1), numbers);
}

bool Request::wants_values() const {
  return !out_.mean.empty() || !out_.label.empty() || !out_.real_label.empty() ||
         !out_.probability.empty() || wanted() == Wanted::leverage;
}

Wanted Request::wanted() const {
  const bool leverage = wants_bounds() || wants_novelty() || !out_.function_deviation.empty();
  return leverage ? Wanted::leverage : Wanted::mean;
}

bool Request::needs_sketch() const {
  return options_.variance == Variance::sketched && wanted() == Wanted::leverage &&
         !wants_joint() && out_.deviation_gradient.empty() && model_.gains_by_sketch();
}

double Request::row_flops() const {
  const Index products = model_.outputs() + (needs_sketch() ? sketch_rank : 0);
  const Index gradients = out_.gradient.empty() ? 0 : model_.outputs();
  return model_.row_flops(needs_factor()) +
         static_cast<double>(2 * products * model_.network.width()) +
         static_cast<double>(gradients) * model_.row_flops(false);
}

Workload Request::workload(const View& x) const {
  double bytes =
      bytes_of(x) + static_cast<double>(out_.covariance.size_bytes() + out_.draws.size_bytes());
  results([&](auto array, std::string_view /*name*/) {
    bytes += static_cast<double>(array.size_bytes());
    return row_to_a_column(array, x.rows);
  });
  return {.float64_flops =
              static_cast<double>(x.rows) * row_flops() + model_.rough_flops(0, needs_factor()),
          .host_bytes = bytes};
}

std::optional<std::string> Request::warning() const {
  if (!needs_noise_model()) return std::nullopt;
  const Index rows = model_.calibration.rows();
  const auto shortfall = [&](std::string_view what, double value, double tail) {
    const double needed = std::ceil(1 / tail - 1 - 1e-6);
    return static_cast<double>(rows) >= needed
               ? std::nullopt
               : std::optional(fmt::format("{} calibration rows are too few for {} {}, which needs "
                                           "{}: the bounds are extrapolated",
                                           rows, what, value, needed));
  };
  for (const double probability : std::span(options_.quantiles).first(quantile_count())) {
    if (auto text = shortfall("the quantile", probability, std::min(probability, 1 - probability)))
      return text;
  }
  if (out_.deviation.empty() && out_.lower.empty() && out_.upper.empty()) return std::nullopt;
  return shortfall("level", options_.level, (1 - options_.level) / 2);
}

void Request::find_quantiles(Matrix factors) const {
  for (Index at = 0; at < factors.rows; ++at) {
    const double probability = options_.quantiles[at];
    for (Index output = 0; output < factors.cols; ++output) {
      factors(at, output) =
          needs_noise_model()
              ? model_.prepared->residual_distributions[output].quantile(probability)
              : std::copysign(normal_bound(std::abs(2 * probability - 1)), probability - 0.5);
    }
  }
}

double Request::unit_variance(Index output) const {
  if (model_.posterior.logistic) return model_.calibration.mean_weight;
  return target(output).scale * target(output).scale * model_.posterior.misfit[output] /
         model_.observations * widening_of(model_.network, model_.observations);
}

void Request::find_units(std::span<OutputUnits> units) const {
  const bool calibrated = needs_noise_model();
  const double normal = wants_bounds() && !calibrated ? normal_bound(options_.level) : 0;
  for (Index output = 0; output < std::ssize(units); ++output) {
    OutputUnits& unit = units[output];
    unit = {.offset = target(output).offset,
            .scale = target(output).scale,
            .unit_variance = out_.function_deviation.empty() ? 0 : unit_variance(output),
            .lower = -normal,
            .upper = normal,
            .leverage_row = model_.posterior.noise_number(output),
            .noise = model_.posterior.logistic ? unit_variance(output)
                                               : model_.posterior.noise_of(output)};
    if (!calibrated) continue;
    const ResidualDistribution& residuals = model_.prepared->residual_distributions[output];
    unit.least_log_size = model_.calibration.noise_range(0, output);
    unit.most_log_size = model_.calibration.noise_range(1, output);
    unit.deviation = residuals.deviation();
    unit.lower = residuals.quantile((1 - options_.level) / 2);
    unit.upper = residuals.quantile((1 + options_.level) / 2);
  }
}

}  // namespace gprelm::detail
