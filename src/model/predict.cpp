#include <algorithm>
#include <cmath>
#include <numbers>

#include "bisect.hpp"
#include "checks.hpp"
#include "fail.hpp"
#include "model/data.hpp"
#include "posterior/evaluate.hpp"
#include "posterior/residuals.hpp"

namespace gprelm {
namespace detail {
namespace {

/// The z for which a standard normal lies within [-z, z] with this probability.
double normal_bound(double level) {
  return bisect(0, 10, 64,
                [&](double z) { return 1 - level - std::erfc(z / std::numbers::sqrt2); });
}

void check_request(const ModelData& model, Index rows, const Outputs& out,
                   const PredictOptions& options) {
  if (!(options.level > 0 && options.level < 1)) {
    fail(Code::option, "level is {}; it must lie between 0 and 1, such as 0.95", options.level);
  }
  const bool classes = model.schema.classifies();
  const bool bounds = !classes || options.interval == Interval::paper;
  const auto check = [&](std::size_t size, std::string_view name, Index each, bool exists = true) {
    if (size == 0) return;
    if (!exists) {
      fail(Code::option, "outputs.{} does not apply to {}", name,
           classes ? "classes, unless interval is paper" : "regression");
    }
    if (static_cast<double>(size) != static_cast<double>(rows) * static_cast<double>(each)) {
      fail(Code::data, "outputs.{} has room for {} values, not {} x {}", name, size, rows, each);
    }
  };
  const Index m = model.info.outputs;
  check(out.mean.size(), "mean", m);
  check(out.deviation.size(), "deviation", m, bounds);
  check(out.lower.size(), "lower", m, bounds);
  check(out.upper.size(), "upper", m, bounds);
  check(out.label.size(), "label", 1, classes);
  check(out.probability.size(), "probability", m, classes);
  check(out.novel.size(), "novel", 1);
  check(out.function_deviation.size(), "function_deviation", m);
  check(out.covariance.size(), "covariance", m * rows);
  check(out.gradient.size(), "gradient", m * model.info.inputs);
}

bool wants_bounds(const Outputs& out) {
  return !out.deviation.empty() || !out.lower.empty() || !out.upper.empty();
}

bool wants_leverage(const Outputs& out) {
  return wants_bounds(out) || !out.novel.empty() || !out.function_deviation.empty();
}

template <class T>
void put(std::span<T> output, Index at, T value) {
  if (!output.empty()) output[at] = value;
}

/// Runs body(first, part) on parts of `x` whose results, of so many values a row, stay small.
template <class Body>
void in_parts(Job& job, const View& x, Index row_values, const Body& body) {
  const Backend& backend = job.backend();
  Index step =
      std::min(64 * backend.block_rows() * backend.lanes(), (Index{1} << 24) / row_values + 1);
  step = std::min(step, x.rows);
  while (step > 1 && !job.has_room(static_cast<double>(4 * step * row_values))) step /= 2;
  for (Index first = 0; first < x.rows; first += step) {
    body(first, x.slice(first, std::min(step, x.rows - first)));
  }
}

class Predictor {
 public:
  Predictor(Job& job, const ModelData& model, const Outputs& out, const PredictOptions& options)
      : job_(job),
        model_(model),
        calibration_(model.calibration),
        out_(out),
        network_(model.network()),
        outputs_(network_.outputs()),
        bounds_(wants_bounds(out)),
        calibrated_(bounds_ && options.interval == Interval::calibrated),
        leverage_(wants_leverage(out)),
        posterior_(model.posterior) {
    if (!leverage_ && out.covariance.empty()) posterior_.factor = {};
    posterior_ = posterior_.on(job.backend());
    if (calibrated_) head_.coefficients = borrow(job.backend(), calibration_.head);
    if (bounds_) set_factors(options.level);
  }

  void run(const View& x) {
    in_parts(job_, x, 2 * outputs_ + 4 + x.cols + std::ssize(network_.inputs),
             [&](Index first, const View& part) { run_part(first, part); });
    if (!out_.covariance.empty()) write_covariance(x);
    // One row in a hundred is flagged by design.
    const auto novel = static_cast<Index>(std::ranges::count(out_.novel, 1));
    if (novel >= 5 && 10 * novel > x.rows) {
      job_.warn(
          "many rows are novel, that is unlike the training rows: do not rely on their "
          "intervals or probabilities");
    }
  }

 private:
  /// What a row's spread is multiplied by.
  struct Factors {
    double deviation;
    double lower;
    double upper;
  };

  void set_factors(double level) {
    for (Index output = 0; output < outputs_; ++output) {
      factors_.push_back(calibrated_ ? Factors{calibration_.score_deviation(output),
                                               calibration_.score_quantile(output, (1 - level) / 2),
                                               calibration_.score_quantile(output, (1 + level) / 2)}
                                     : Factors{1, -normal_bound(level), normal_bound(level)});
    }
    const double needed = std::ceil(2 / (1 - level) - 1 - 1e-6);
    if (calibrated_ && static_cast<double>(calibration_.honest) < needed) {
      job_.warn(
          fmt::format("{} calibration rows are too few for level {}, which needs {}: the bounds "
                      "are extrapolated",
                      calibration_.honest, level, needed));
    }
  }

  [[nodiscard]] const Column& target(Index output) const {
    return model_.schema.targets[model_.schema.classifies() ? 0 : output];
  }

  /// The function's variance for a leverage of 1: Eq. 15 at the most likely amplitude.
  [[nodiscard]] double unit_variance(Index output) const {
    return target(output).scale * target(output).scale * model_.posterior.misfit[output] /
           model_.observations;
  }

  void run_part(Index first, const View& x) {
    const Evaluation fitted =
        evaluate(job_, network_, posterior_, x, leverage_ ? Wanted::leverage : Wanted::mean);
    write_means(first, fitted);
    if (bounds_) write_bounds(first, x, fitted);
    if (out_.novel.empty() && out_.gradient.empty()) return;
    const HostMatrix raw = job_.fetch(x);
    if (!out_.novel.empty()) write_novelty(first, raw, fitted);
    if (!out_.gradient.empty()) write_gradients(first, raw);
  }

  [[nodiscard]] double mean(const Evaluation& fitted, Index output, Index row) const {
    return target(output).offset + target(output).scale * fitted.mean(output, row);
  }

  void write_means(Index first, const Evaluation& fitted) const {
    for (Index row = 0; row < fitted.values.cols; ++row) {
      const Index at = (first + row) * outputs_;
      Index label = 0;
      for (Index output = 0; output < outputs_; ++output) {
        put(out_.mean, at + output, mean(fitted, output, row));
        put(out_.probability, at + output, fitted.mean(output, row));
        if (fitted.mean(output, row) > fitted.mean(label, row)) label = output;
        if (out_.function_deviation.empty()) continue;
        out_.function_deviation[at + output] =
            std::sqrt(unit_variance(output) * fitted.leverage(row));
      }
      put(out_.label, first + row, label);
      if (!out_.probability.empty()) {
        softmax(calibration_.sharpness, out_.probability.subspan(at, outputs_));
      }
    }
  }

  void write_bounds(Index first, const View& x, const Evaluation& fitted) const {
    const Evaluation noise =
        calibrated_ ? evaluate(job_, calibration_.head_network(network_), head_, x, Wanted::mean)
                    : Evaluation{};
    for (Index row = 0; row < x.rows; ++row) {
      for (Index output = 0; output < outputs_; ++output) {
        const double spread =
            target(output).scale *
            (calibrated_ ? calibration_.spread(output, noise.mean(output, row),
                                               1 / calibration_.mean_weight + fitted.leverage(row))
                         : std::sqrt(posterior_.noise * fitted.leverage(row)));
        const Index at = (first + row) * outputs_ + output;
        put(out_.deviation, at, spread * factors_[output].deviation);
        put(out_.lower, at, mean(fitted, output, row) + spread * factors_[output].lower);
        put(out_.upper, at, mean(fitted, output, row) + spread * factors_[output].upper);
      }
    }
  }

  void write_novelty(Index first, const HostMatrix& raw, const Evaluation& fitted) const {
    for (Index row = 0; row < raw.cols; ++row) {
      bool novel = fitted.leverage(row) > calibration_.leverage_limit;
      for (Index col = 0; col < raw.rows && !novel; ++col) {
        novel =
            raw(col, row) < calibration_.box(0, col) || raw(col, row) > calibration_.box(1, col);
      }
      out_.novel[first + row] = static_cast<std::uint8_t>(novel);
    }
  }

  void write_gradients(Index first, const HostMatrix& raw) const {
    for (Index output = 0; output < outputs_; ++output) {
      HostMatrix unit(outputs_, 1);
      unit(output, 0) = target(output).scale;
      const View mix{
          .data = unit.values.data(), .rows = raw.cols, .cols = outputs_, .col_stride = 1};
      const HostMatrix slopes = gradients(job_, network_, posterior_, raw.table(), mix);
      for (Index row = 0; row < raw.cols; ++row) {
        const auto out =
            out_.gradient.subspan(((first + row) * outputs_ + output) * raw.rows, raw.rows);
        std::ranges::fill(out, 0);
        for (Index input = 0; input < slopes.rows; ++input) {
          const Term& term = network_.inputs[input];
          out[term.column] += slopes(input, row) * term.slope(raw(term.column, row));
        }
      }
    }
  }

  void write_covariance(const View& x) const {
    const HostMatrix joint = joint_leverage(job_, network_, posterior_, x);
    for (Index output = 0; output < outputs_; ++output) {
      std::ranges::transform(joint.values, out_.covariance.begin() + output * joint.view().size(),
                             [&](double leverage) { return unit_variance(output) * leverage; });
    }
  }

  Job& job_;
  const ModelData& model_;
  const Calibration& calibration_;
  const Outputs& out_;
  Network network_;
  Index outputs_;
  bool bounds_;
  bool calibrated_;
  bool leverage_;
  Posterior posterior_;
  Posterior head_;
  std::vector<Factors> factors_;
};

void check_inputs(Job& job, const ModelData& model, const View& x) {
  check_values(job, x, model.schema.inputs, {.missing = model.impute, .unknown_code = true});
}

double rough_flops(const ModelData& model, Index rows, bool leverage) {
  const auto nodes = static_cast<double>(model.nodes.cols);
  return static_cast<double>(rows) * nodes *
         (2 * static_cast<double>(model.nodes.rows) + 40 + (leverage ? nodes : 0));
}

}  // namespace
}  // namespace detail

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

const Schema& Model::schema() const { return data_->schema; }
const Info& Model::info() const { return data_->info; }

std::vector<double> Model::predict(const View& x) const {
  detail::check_shape(x, "x", info().inputs);
  std::vector<double> mean(static_cast<std::size_t>(x.rows * info().outputs));
  predict(x, {.mean = mean});
  return mean;
}

std::vector<std::string> Model::predict(const View& x, const Outputs& outputs,
                                        const PredictOptions& options) const {
  using namespace detail;
  check_shape(x, "x", info().inputs);
  check_request(*data_, x.rows, outputs, options);
  Job job(options.compute);
  check_inputs(job, *data_, x);
  job.run(rough_flops(*data_, x.rows, wants_leverage(outputs)),
          [&] { Predictor(job, *data_, outputs, options).run(x); });
  return job.warnings();
}

std::vector<double> Model::leave_one_out(const Rows& rows, const Compute& compute) const {
  using namespace detail;
  check_shapes(rows, schema());
  Job job(compute);
  check_weights(job, rows);
  check_inputs(job, *data_, rows.x);
  check_values(job, rows.y, schema().targets, {});
  const Network network = data_->network();
  const Index outputs = network.outputs();
  std::vector<double> residuals(static_cast<std::size_t>(rows.x.rows * outputs));
  job.run(rough_flops(*data_, rows.x.rows, true), [&] {
    const Posterior posterior = data_->posterior.on(job.backend());
    in_parts(job, rows.x, 2 * outputs + 4, [&](Index first, const View& x) {
      const Residuals part = residuals_of(job, network, posterior, slice(rows, first, x.rows));
      for (Index row = 0; row < x.rows; ++row) {
        if (part.shares[row] < 1000 * least_share) {
          fail(Code::numerical,
               "the fit passes through row {}, so rounding hides its leave-one-out residual; use a "
               "larger sigma, and only training rows",
               first + row + 1);
        }
        for (Index output = 0; output < outputs; ++output) {
          residuals[(first + row) * outputs + output] =
              part.values(output, row) / part.shares[row] / network.targets[output].gain;
        }
      }
    });
  });
  return residuals;
}

}  // namespace gprelm
