#include "layers/grow/grow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/encoding.hpp"
#include "layers/grow/select.hpp"
#include "posterior/evaluate.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

/// The sample encoded, with standardised targets and a mean weight of 1 whatever the options say.
Sample encode(Job& job, const Survey& survey) {
  std::vector<Term> targets = target_terms(survey.schema);
  for (Term& term : targets) {
    const Moments& moments = survey.targets[term.column];
    if (term.kind != Term::Kind::number) continue;
    term.offset = moments.mean;
    term.gain = deviation(moments) > 1e-200 ? 1 / deviation(moments) : 0;
  }
  Sample sample = survey.sample.encoded(
      job.cpu(), input_terms(survey.schema, Layer::grown, survey.tail_scales), targets);
  for (double& weight : sample.weights) weight /= survey.weights.mean;
  return sample;
}

double mean(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Watches the squared errors on the held-out rows, and decides how many nodes to keep.
class EarlyStopping {
 public:
  EarlyStopping(Sample held, bool classes) : held_(std::move(held)), classes_(classes) {}

  /// Whether this layer is the best so far. The first one is.
  bool accepts(Job& job, const HostMatrix& nodes, const Posterior& posterior) {
    const Vector loss = losses(job, nodes, posterior);
    const bool first = first_.empty();
    const bool good = first || (beats(loss, first_, tuning.margin_over_first) &&
                                beats(loss, lowest_, tuning.margin_over_best));
    misses_ = good ? 0 : misses_ + 1;
    if (first) first_ = loss;
    if (first || mean(loss) < mean(lowest_)) lowest_ = loss;
    const double enough = classes_ && nodes.cols >= tuning.costly_nodes
                              ? tuning.negligible_class_loss
                              : tuning.negligible_loss;
    finished_ = !first && (misses_ == tuning.patience || mean(loss) < enough);
    improving_ = !first && good;
    return good;
  }

  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] bool improving() const { return improving_; }

 private:
  Vector losses(Job& job, const HostMatrix& nodes, const Posterior& posterior) const {
    const Evaluation fitted = evaluate(job, encoded_network(nodes.view(), held_.y.rows), posterior,
                                       held_.x.table(), Wanted::mean);
    Vector loss(static_cast<std::size_t>(held_.size()));
    for (Index row = 0; row < held_.size(); ++row) {
      for (Index output = 0; output < held_.y.rows; ++output) {
        const double value = fitted.mean(output, row);
        const double error = held_.y(output, row) - (classes_ ? clip(value, 0, 1) : value);
        loss[row] += error * error * held_.weights[row] / held_.counts[row];
      }
    }
    return loss;
  }

  /// Whether `loss` is lower by the least gain, and by so many standard errors of the difference.
  static bool beats(const Vector& loss, const Vector& other, double errors) {
    Vector gain(loss.size());
    std::ranges::transform(other, loss, gain.begin(), std::minus());
    const Index count = std::ssize(gain);
    const Moments moments = summarise(View::row_major(gain.data(), count, 1), {}, 0, 0, count, 1);
    return moments.mean > tuning.least_relative_gain * mean(loss) +
                              errors * std::sqrt(moments.squared_deviations) / moments.count +
                              1e-12;
  }

  Sample held_;
  bool classes_;
  Vector first_;
  Vector lowest_;
  int misses_ = 0;
  bool finished_ = false;
  bool improving_ = false;
};

/// With no rows to spare for calibration, nothing may be selected: more of the first nodes' kind.
HostMatrix with_random_nodes(const FirstNodes& first, const Sample& rows,
                             const InputCovariance& covariance, Index size, std::uint64_t seed) {
  HostMatrix nodes = first.nodes;
  Random random(seed, Random::Purpose::candidates);
  while (nodes.cols < size) {
    const Vector direction = first.metric.draw(random);
    const double steepness = first.steepness * random.lognormal(tuning.steepness_scatter);
    append(nodes,
           covariance.node(direction, steepness, column_of(rows.x, random.below(rows.size()))));
  }
  return nodes;
}

}  // namespace

Growth grow(Job& job, const Survey& survey, const GrowthOptions& options) {
  const Index held = survey.held_out;
  const Sample sample = encode(job, survey);
  std::vector<Index> shaping(static_cast<std::size_t>(sample.size() - held));
  std::iota(shaping.begin(), shaping.end(), held);
  const Sample rows = sample.take(shaping);
  const InputCovariance covariance(job, rows.x);
  const std::optional<Index> fixed = options.nodes;
  const Index start =
      fixed ? std::min(tuning.most_first_nodes, *fixed / 2 + 1) : tuning.most_first_nodes;
  const FirstNodes first = first_nodes(job, rows, covariance, start, options.seed);
  if (held == 0) {
    return {with_random_nodes(first, rows, covariance, fixed.value_or(start), options.seed),
            first.exponent, false};
  }

  const Index wanted =
      fixed.value_or(std::clamp(tuning.most_nodes_per_row * rows.size(), start, tuning.most_nodes));
  Index most = wanted;
  while (most > start && !job.has_room(primal_values(most, rows.x.rows, rows.y.rows))) {
    most = std::max(start, most * 7 / 8);
  }
  Selector selector(job, rows, covariance, first, options.seed, options.fast);
  EarlyStopping stopping(sample.first(held), survey.schema.classifies());
  Growth best{first.nodes, first.exponent};
  HostMatrix nodes = first.nodes;
  int exponent = first.exponent;
  for (int round = 1; nodes.cols < most && !stopping.finished(); ++round) {
    job.report("growing", nodes.cols, most);
    const NoiseChoice fit = selector.fit(nodes, exponent);
    exponent = fit.exponent;
    if (!fixed && stopping.accepts(job, nodes, fit.posterior)) best = {nodes, exponent};
    if (stopping.finished()) break;
    const auto size =
        std::lround(static_cast<double>(start) * std::exp2(round / tuning.rounds_per_doubling));
    selector.extend(nodes, fit.posterior,
                    std::clamp<Index>(size, nodes.cols + 1, most) - nodes.cols);
  }
  // If the last round that was checked still helped, the one that reached the limit is kept too.
  if (fixed || stopping.improving()) best = {std::move(nodes), exponent};
  if (most < wanted && !stopping.finished()) {
    job.warn(fmt::format("memory stopped the layer's growth at {} nodes", most));
  }
  best.selected = best.nodes.cols > start;
  return best;
}

}  // namespace gprelm::detail
