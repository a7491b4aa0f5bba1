#include "fit/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "posterior/noise.hpp"
#include "posterior/primal.hpp"
#include "random.hpp"

namespace gprelm::detail {
namespace {

/// Encoded rows, with what a fit without each would have said of it.
struct LeftOut {
  Sample rows;
  HostMatrix outputs;
  std::vector<double> leverage;

  [[nodiscard]] double residual(Index output, Index row) const {
    return rows.y(output, row) - outputs(output, row);
  }
};

LeftOut leave_out(Job& job, const Network& network, const Posterior& posterior, Sample rows) {
  const Evaluation fitted = evaluate(job, network, posterior, rows.x.table(), Wanted::leverage);
  LeftOut result{{}, rows.y, {}};
  for (Index row = 0; row < rows.size(); ++row) {
    const double share =
        left_out_share(rows.weights[row] / rows.observations(row), fitted.leverage(row));
    result.leverage.push_back(fitted.leverage(row) / share);
    for (Index output = 0; output < rows.y.rows; ++output) {
      result.outputs(output, row) -= (rows.y(output, row) - fitted.mean(output, row)) / share;
    }
  }
  result.rows = std::move(rows);
  return result;
}

std::span<const double> column(const HostMatrix& matrix, Index col) {
  return {&matrix.view()(0, col), static_cast<std::size_t>(matrix.rows)};
}

Index largest(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

/// The mean of value(row) over the first `count` rows, by weight.
template <class Value>
double weighted_mean(const Sample& rows, Index count, const Value& value) {
  double sum = 0;
  double weight = 0;
  for (Index row = 0; row < count; ++row) {
    sum += rows.weights[row] * value(row);
    weight += rows.weights[row];
  }
  return sum / weight;
}

/// The sharpness of least log loss. The loss is convex in it, so bisection on its slope finds it.
double fit_sharpness(const LeftOut& left_out, Index honest) {
  const Index classes = left_out.outputs.rows;
  // One row's worth of doubt keeps it finite where no row is wrong.
  const double doubt = 1 / static_cast<double>(honest + 1);
  std::vector<double> probability;
  double low = -3;
  double high = 7;
  for (int step = 0; step < 30; ++step) {
    const double middle = (low + high) / 2;
    const double slope = weighted_mean(left_out.rows, honest, [&](Index row) {
      const auto outputs = column(left_out.outputs, row);
      probability.assign(outputs.begin(), outputs.end());
      softmax(std::exp2(middle), probability);
      double sum = 0;
      for (Index c = 0; c < classes; ++c) {
        const double target =
            std::lerp(left_out.rows.y(c, row), 1 / static_cast<double>(classes), doubt);
        sum += (probability[c] - target) * outputs[c];
      }
      return sum;
    });
    (slope > 0 ? high : low) = middle;
  }
  return std::exp2(low);
}

/// Fits the noise head, to which every row contributes, and then scores the honest rows.
void fit_noise(Job& job, const Network& network, const LeftOut& left_out, Calibration& result) {
  const Sample& rows = left_out.rows;
  const Index count = rows.size();
  const Index outputs = rows.y.rows;
  const auto variance = [&](Index row) {
    return rows.counts[row] / rows.weights[row] + left_out.leverage[row];
  };

  // The head's targets: centred logarithms of the errors' sizes, with a floor for the small ones.
  const std::vector<double> ones(static_cast<std::size_t>(count), 1);
  Sample sizes{rows.x, {outputs, count}, ones, ones};
  for (Index output = 0; output < outputs; ++output) {
    const auto size = [&](Index row) {
      return std::abs(left_out.residual(output, row)) / std::sqrt(variance(row));
    };
    const double floor = 0.25 * weighted_mean(sizes, count, size) + 1e-300;
    for (Index row = 0; row < count; ++row) sizes.y(output, row) = std::log1p(size(row) / floor);
    const double mean =
        weighted_mean(sizes, count, [&](Index row) { return sizes.y(output, row); });
    for (Index row = 0; row < count; ++row) sizes.y(output, row) -= mean;
  }

  constexpr Index head_nodes = 256;
  const Network head{network.inputs,
                     network.nodes.col_range(0, std::min(head_nodes, network.nodes.cols)),
                     network.targets};
  WholeTable source(sizes.rows());
  const PlainSystem system(job, head, source, count);
  const auto n = static_cast<double>(count);
  const Posterior posterior =
      scan_noise({n, n, outputs}, [&](double noise) { return system.solve(noise); }).posterior;
  const HostMatrix values = leave_out(job, head, posterior, std::move(sizes)).outputs;

  result.head = to_host(job.backend(), posterior.coefficients);
  result.head_range = {2, outputs};
  result.scores = {outputs, result.honest};
  for (Index output = 0; output < outputs; ++output) {
    std::vector<double> all(ones.size());
    for (Index row = 0; row < count; ++row) all[row] = values(output, row);
    result.head_range(0, output) = quantile(all, ones, 0.005);
    result.head_range(1, output) = quantile(all, ones, 0.995);
    for (Index row = 0; row < result.honest; ++row) {
      result.scores(output, row) =
          left_out.residual(output, row) / result.spread(output, all[row], variance(row));
    }
  }
}

/// Sigmoids saturate, so leverage alone misses some rows that lie far outside the data.
HostMatrix novelty_box(const Survey& survey) {
  // The range of a few rows understates that of their kind.
  const double margin = std::max(0.2, 30 / static_cast<double>(survey.sample.size()));
  HostMatrix box(2, std::ssize(survey.inputs));
  for (Index col = 0; col < box.cols; ++col) {
    const Moments& moments = survey.inputs[col];
    const bool number = survey.schema.inputs[col].categories.empty();
    const double reach = number ? margin * (moments.high - moments.low) : 0;
    box(0, col) = moments.low - reach;
    box(1, col) = moments.high + reach;
  }
  return box;
}

/// `network` for rows that are encoded already.
Network for_encoded(const Network& network) {
  return {identity_terms(std::ssize(network.inputs)), network.nodes,
          identity_terms(network.outputs())};
}

}  // namespace

void calibrate(Job& job, const Survey& survey, Index honest, const Posterior& posterior,
               ModelData& model) {
  job.report("calibrating", 0, 1);
  const bool classes = model.schema.classifies();
  Calibration& result = model.calibration;
  result.honest = std::min(honest, most_calibration_rows);
  result.rows = survey.sample.first(classes ? result.honest : most_calibration_rows);
  result.mean_weight = survey.weights.mean;
  result.box = novelty_box(survey);
  model.info.calibration_rows = result.honest;

  const Network raw = model.network();
  const Network network = for_encoded(raw);
  const LeftOut left_out =
      leave_out(job, network, posterior, result.rows.encoded(job.cpu(), raw.inputs, raw.targets));
  result.leverage_limit =
      quantile(std::span(left_out.leverage).first(result.honest), result.rows.counts, 0.99);

  if (classes) {
    result.sharpness = fit_sharpness(left_out, result.honest);
    model.info.estimated_error = {weighted_mean(result.rows, result.honest, [&](Index row) {
      return 1 - left_out.rows.y(largest(column(left_out.outputs, row)), row);
    })};
    return;
  }
  fit_noise(job, network, left_out, result);
  model.info.estimated_error.clear();
  for (Index output = 0; output < network.outputs(); ++output) {
    const double squares = weighted_mean(result.rows, result.honest, [&](Index row) {
      return left_out.residual(output, row) * left_out.residual(output, row);
    });
    model.info.estimated_error.push_back(model.schema.targets[output].scale * std::sqrt(squares));
  }
}

std::vector<double> importance(Job& job, const ModelData& model, const Posterior& posterior) {
  constexpr Index paths = 1024;
  const Network network = model.network();
  const Sample rows =
      model.calibration.rows.first(paths).encoded(job.cpu(), network.inputs, network.targets);
  const Index inputs = rows.x.rows;

  // One random point on each path. Classes follow the difference between the ends' own outputs;
  // several targets take turns.
  Random random(model.info.seed, Random::Purpose::importance);
  HostMatrix points(inputs, paths);
  HostMatrix steps(inputs, paths);
  HostMatrix mix(network.outputs(), paths);
  for (Index path = 0; path < paths; ++path) {
    const Index from = path % rows.size();
    const Index to = random.below(rows.size());
    const double along = random.uniform();
    for (Index input = 0; input < inputs; ++input) {
      steps(input, path) = rows.x(input, to) - rows.x(input, from);
      points(input, path) = rows.x(input, from) + along * steps(input, path);
    }
    for (Index output = 0; output < mix.rows; ++output) {
      mix(output, path) = model.schema.classifies()
                              ? rows.y(output, to) - rows.y(output, from)
                              : static_cast<double>(output == path % mix.rows);
    }
  }
  const HostMatrix slopes =
      gradients(job, for_encoded(network), posterior, points.table(), mix.table());

  std::vector<double> shares(model.schema.inputs.size());
  for (Index path = 0; path < paths; ++path) {
    std::vector<double> change(shares.size());
    for (Index input = 0; input < inputs; ++input) {
      change[network.inputs[input].column] += slopes(input, path) * steps(input, path);
    }
    for (std::size_t col = 0; col < shares.size(); ++col) shares[col] += std::abs(change[col]);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 0;
  return shares;
}

}  // namespace gprelm::detail
