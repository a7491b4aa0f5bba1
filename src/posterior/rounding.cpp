#include "posterior/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backend/cpu.hpp"
#include "features/ridge_group.hpp"

namespace gprelm::detail {
namespace {

/// So many rows give the spans, and the first few of them the centres.
constexpr Index span_rows = 4096;
constexpr Index centre_rows = 256;
/// Other rows reach further than those. This margin leaves few of them to float64.
constexpr double margin = 1.25;
/// These keep the gains of a feature and of an output finite, however little they vary.
constexpr double least_reach = 0x1p-24;
constexpr double least_output_reach = 1e-100;

/// Along a direction that no row has taken, the ridge lowers the variance in proportion. So it
/// may be at most this fraction of the noise.
constexpr double most_ridge_ratio = 0.5;

/// The value below which this fraction of `values` lie.
double quantile(std::vector<double> values, double fraction) {
  const auto at = static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, values.begin() + at);
  return values[at];
}

/// The few heaviest rows may go by float64, so that they do not coarsen the steps for all.
double heavy_weight(const Rows& rows) {
  std::vector<double> weights;
  for (Index row = 0; row < rows.weights.rows; ++row) {
    if (const double weight = element(rows.weights, row, 0); weight > 0) weights.push_back(weight);
  }
  return weights.empty() ? 1 : quantile(std::move(weights), 0.99);
}

void find_output_spans(const Network& network, const Rows& rows, Rounding& rounding) {
  HostMatrix outputs(network.outputs(), rows.y.rows);
  cpu::serial().encode(rows.y, network.targets.data(), {}, outputs.view());
  for (Index output = 0; output < outputs.rows; ++output) {
    const Moments seen = summarise(outputs.table(), {}, output, 0, outputs.cols, 1);
    const double reach = std::max(seen.high - seen.mean, seen.mean - seen.low);
    rounding.spans(0, network.width() + output) = seen.mean;
    rounding.spans(1, network.width() + output) =
        margin * std::max(reach, 1e-9 * std::abs(seen.mean) + least_output_reach);
  }
}

/// Finds the spans of a network's features and outputs, on the CPU.
class SpanFinder {
 public:
  SpanFinder(int threads, const Network& network)
      : job_({.device = "cpu", .threads = threads}),
        network_(network),
        nodes_(network.nodes()),
        float32_(job_.backend(), leading_ridges(network).nodes()) {}

  /// Sets the centres, and the error of float32, which takes the features in float64 too.
  void find_centres(const Rows& rows, Rounding& rounding) {
    const Index count = rows.x.rows;
    const FeatureMap map(cpu::serial(), network_);
    const Array room =
        make_array(cpu::serial(), Block::room(FeatureMap::fill_height(network_), count), 1);
    Block block{cpu::serial(), count, room.data};
    map.fill(rows, block);
    std::vector<float> memory;
    const MatrixOf<float> features = features_of(block, memory);
    double errors = 0;
    Index compared = 0;
    for (Index row = 0; row < count; ++row) {
      for (Index node = 0; node < nodes_; ++node) rounding.spans(0, node) += features(node, row);
      for (Index output = 0; output < network_.outputs(); ++output) {
        rounding.spans(0, nodes_ + output) += block.both(network_.width() + output, row);
      }
      // A row that float32 cannot resolve has zeros, and will not be rounded.
      const auto column = std::span(&features(0, row), nodes_);
      if (std::ranges::all_of(column, [](float value) { return value == 0; })) continue;
      ++compared;
      for (Index node = 0; node < nodes_; ++node) {
        errors += (column[node] - block.phi(node, row)) * (column[node] - block.phi(node, row));
      }
    }
    for (Index at = 0; at < rounding.spans.cols; ++at) {
      double& centre = rounding.spans(0, at);
      centre /= static_cast<double>(count);
      if (at < nodes_) centre = static_cast<float>(centre);
    }
    rounding.float32_variance = errors / static_cast<double>(std::max<Index>(compared, 1) * nodes_);
  }

  /// Sets each reach to the farthest that the rows lie from the centre.
  void find_reaches(const Rows& rows, Rounding& rounding) {
    Pass pass(job_, network_, rows.x.rows, {.depth = Depth::last_inputs});
    std::vector<float> centres(static_cast<std::size_t>(nodes_));
    for (Index node = 0; node < nodes_; ++node) {
      centres[node] = static_cast<float>(rounding.spans(0, node));
    }
    struct Lane {
      std::vector<float> memory;
      std::vector<float> features;
      std::vector<double> outputs;
    };
    std::vector<Lane> lanes(
        static_cast<std::size_t>(pass.lanes()),
        {{}, std::vector<float>(centres.size()), std::vector<double>(network_.targets.size())});
    WholeTable source(rows);
    pass.run(source, {}, [&](const Block& block) {
      auto& [memory, of_features, of_outputs] = lanes[block.slot];
      const MatrixOf<float> features = features_of(block, memory);
      for (Index row = 0; row < block.count; ++row) {
        for (Index node = 0; node < features.rows; ++node) {
          of_features[node] =
              std::max(of_features[node], std::abs(features(node, row) - centres[node]));
        }
        for (Index output = 0; output < block.both.rows; ++output) {
          const double offset = block.both(output, row) - rounding.spans(0, nodes_ + output);
          of_outputs[output] = std::max(of_outputs[output], std::abs(offset));
        }
      }
    });
    for (const Lane& lane : lanes) {
      for (Index at = 0; at < rounding.spans.cols; ++at) {
        const double reach = at < nodes_ ? lane.features[at] : lane.outputs[at - nodes_];
        rounding.spans(1, at) = std::max(rounding.spans(1, at), reach);
      }
    }
  }

 private:
  MatrixOf<float> features_of(const Block& block, std::vector<float>& memory) const {
    memory.resize(static_cast<std::size_t>(padded(nodes_) * block.count));
    const MatrixOf<float> features{memory.data(), padded(nodes_), block.count, padded(nodes_)};
    cpu::float32_features(float32_.layer(), leading_ridges(network_).correlates(), block.inputs,
                          features);
    return features.row_range(0, nodes_);
  }

  Job job_;
  const Network& network_;
  Index nodes_;
  Float32Nodes float32_;
};

}  // namespace

double Rounding::row_ridge(Index nodes) const {
  double squares = 0;
  for (Index node = 0; node < nodes; ++node) squares += spans(1, node) * spans(1, node);
  const double steps = largest_whole(bits);
  return weight * (squares / static_cast<double>(nodes) / (12 * steps * steps) + float32_variance);
}

bool Rounding::usable(Index nodes) const {
  for (Index at = 0; at < spans.cols; ++at) {
    const bool within = at < nodes ? std::abs(spans(0, at)) <= 2 && spans(1, at) >= least_reach &&
                                         spans(1, at) <= (from_float64 ? 2 * most_node_gain : 4)
                                   : spans(1, at) >= least_output_reach;
    if (!within) return false;
  }
  return weight > 0 && float32_variance >= 0 && std::ranges::count(bit_choices, bits) == 1;
}

void Rounded::join(const Rounded& other) {
  const bool alike = coarsest && other.coarsest
                         ? coarsest->bits == other.coarsest->bits &&
                               coarsest->weight == other.coarsest->weight &&
                               coarsest->spans.values == other.coarsest->spans.values
                         : coarsest == other.coarsest;
  mixed = mixed || other.mixed || !alike;
  ridge += other.ridge;
  if (other.coarsest && (!coarsest || other.coarsest->bits < coarsest->bits)) {
    coarsest = other.coarsest;
  }
}

Rounding bounded_rounding(const Network& network, double weight) {
  Rounding rounding{
      .spans = {2, network.width() + network.outputs()}, .weight = weight, .from_float64 = true};
  for (Index at = 0; const auto& group : network.last().groups) {
    for (Index feature = 0; feature < group->width(); ++feature) {
      // The allowance keeps a feature that is at its bound from being rounded beyond it.
      rounding.spans(1, at++) = group->reach(feature) * (1 + 0x1p-21);
    }
  }
  return rounding;
}

Rounding measure_rounding(Job& job, const Network& network, const Rows& rows) {
  if (rounds_from_float64(network)) {
    Rounding rounding = bounded_rounding(network, heavy_weight(rows));
    find_output_spans(network, slice(rows, 0, std::min(span_rows, rows.x.rows)), rounding);
    return rounding;
  }
  const Index nodes = network.nodes();
  Rounding rounding{{2, nodes + network.outputs()}, heavy_weight(rows)};
  const auto first = [&](Index count) {
    return slice({rows.x, rows.y}, 0, std::min(count, rows.x.rows));
  };
  SpanFinder finder(job.threads(), network);
  finder.find_centres(first(centre_rows), rounding);
  finder.find_reaches(first(span_rows), rounding);

  // A node that hardly varied on these rows may yet respond to others, as much as most nodes do.
  std::vector<double> reaches(static_cast<std::size_t>(nodes));
  for (Index node = 0; node < nodes; ++node) reaches[node] = rounding.spans(1, node);
  const double usual = std::max(quantile(std::move(reaches), 0.5), least_reach);
  for (Index at = 0; at < rounding.spans.cols; ++at) {
    const double least =
        at < nodes ? usual : 1e-9 * std::abs(rounding.spans(0, at)) + least_output_reach;
    rounding.spans(1, at) = margin * std::max(rounding.spans(1, at), least);
  }
  return rounding;
}

Float32Nodes::Float32Nodes(Backend& backend, ConstMatrix nodes)
    : layer_{nullptr, nodes.cols, nodes.rows - 1} {
  const Index all = ceil_div(nodes.cols, Float32Layer::padding) * Float32Layer::padding;
  std::vector<float> values(static_cast<std::size_t>(all * nodes.rows));
  for (Index node = 0; node < nodes.cols; ++node) {
    for (Index at = 0; at < nodes.rows; ++at) {
      values[layer_.offset(node) + at * feature_group] = static_cast<float>(clip(
          -std::numbers::log2e * nodes(at, node), -largest_float32_weight, largest_float32_weight));
    }
  }
  memory_ = upload<float>(backend, values);
  layer_.data = memory_.get();
}

double RoundingBound::mean_leverage() const {
  return std::min(1.0, static_cast<double>(nodes) / distinct_inputs);
}

double RoundingBound::most_ridge_for_variances(double noise) const {
  double most = noise * most_ridge_ratio;
  // With few rows for each node the fit nearly passes through them. What it leaves of a row's
  // target, and so its leave-one-out residual, must not drown in the row's rounding errors.
  if (distinct_rows < 2 * static_cast<double>(nodes)) {
    const double least_divisor = noise / (noise + trace / distinct_rows);
    most =
        std::min(most, 0.04 * least_divisor * noise * distinct_rows / static_cast<double>(nodes));
  }
  return most;
}

std::optional<int> RoundingBound::choose_bits(Rounding rounding, double noise, int least,
                                              double parts) const {
  // These leave room within the bound of `harmless`, since a fit that fails it costs another pass.
  // The most likely sigma makes the prior's penalty small. A given one may make it as large as the
  // errors, and then the ridge's shrinking counts for more.
  const double most_ridge =
      std::min({most_ridge_for_variances(noise) / 4, automatic_sigma ? noise : noise / 32,
                2 * harmless_movement * harmless_movement * noise / mean_leverage()});
  for (const int bits : bit_choices) {
    rounding.bits = bits;
    const double ridge = rows * rounding.row_ridge(nodes);
    const bool merges = parts * ridge <= noise * most_ridge_ratio || bits == bit_choices.back();
    if (bits >= least && ridge <= most_ridge && merges) return bits;
  }
  return std::nullopt;
}

bool RoundingBound::harmless(Backend& backend, const Posterior& posterior,
                             double excess_leverage) const {
  const double ridge = posterior.gram_factor.rounded.ridge;
  if (ridge == 0) return true;
  if (!(ridge <= most_ridge_for_variances(posterior.noise))) return false;
  const double ratio = ridge / posterior.noise;
  const HostMatrix coefficients = download(backend, posterior.coefficients);
  // 0 from two rows for each node, and 1 where the fit can pass through them all.
  const double closeness = clip(2 * static_cast<double>(nodes) / distinct_rows - 1, 0, 1);
  double worst = 0;
  for (Index output = 0; output < coefficients.cols; ++output) {
    const auto penalty_of = [&](Index features) {
      const double* first = &coefficients.view()(0, output);
      return posterior.noise * std::transform_reduce(first, first + features, first, 0.0);
    };
    const double penalty = penalty_of(nodes);  // The constant feature is not rounded.
    // The misfit is the residuals' squares plus the prior's penalty. New rows' errors are about as
    // large as the first where rows are many, and as both where the fit passes through them. The
    // rounding errors are part of those residuals, but not of a prediction's.
    const double errors = posterior.misfit[output] -
                          (1 - closeness) * penalty_of(coefficients.rows) - ratio * penalty;
    // Calibration sees them too, and they must not widen the intervals noticeably.
    if (ratio * penalty > 2 * harmless_movement * errors) return false;
    // Rounding acts as noise in the targets, which averages out, and the ridge shrinks the fit.
    const double moved = (2 * ratio * mean_leverage() + ratio * ratio * (1 + ratio) / 4) * penalty;
    if (moved > 0) worst = std::max(worst, moved / std::max(errors, moved));
  }
  // The residuals also correlate with the rounding errors, by chance. A few rows decide the excess,
  // so other rows' may be several times as large.
  const double by_chance = ratio * (mean_leverage() / 4 + 4 * excess_leverage);
  return worst + by_chance <= harmless_movement * harmless_movement;
}

}  // namespace gprelm::detail
