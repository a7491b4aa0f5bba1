#include "layers/grow/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "layers/grow/tuning.hpp"

namespace gprelm::detail {
namespace {

/// The best of `count` random rows. A later one must be clearly better, so that rounding errors
/// do not decide between equals. Scores are positive.
template <class Score>
Index tournament(Random& random, Index rows, int count, const Score& score) {
  Index winner = random.below(rows);
  double best = score(winner);
  for (int entrant = 1; entrant < count; ++entrant) {
    const Index row = random.below(rows);
    if (const double value = score(row); value > 1.0001 * best) {
      winner = row;
      best = value;
    }
  }
  return winner;
}

/// `value(i, row)` gives the rows' coordinates.
template <class Value>
double squared_distance(const Value& value, Index height, Index a, Index b) {
  double sum = 1e-6;
  for (Index i = 0; i < height; ++i) {
    const double difference = value(i, a) - value(i, b);
    sum += difference * difference;
  }
  return sum;
}

}  // namespace

Candidates::Candidates(const Sample& rows, Index outputs, const InputCovariance& covariance,
                       const FirstNodes& first)
    : rows_(rows), outputs_(outputs), covariance_(covariance), first_(first) {
  for (Index row = 0; row < rows.size() && first.metric.diagonal().empty(); ++row) {
    append(stretched_, first.metric(column_of(rows.x, row)));
  }
}

Vector Candidates::sparse(Random& random, int inputs) const {
  Vector direction(static_cast<std::size_t>(rows_.x.rows));
  for (int step = 0; step < inputs; ++step) {
    const Index input = first_.metric.input_at(random.uniform());
    direction[input] += random.normal();
  }
  return direction;
}

/// A step between the anchor and a row from which the target changes quickly.
Vector Candidates::between(Random& random, Index anchor) const {
  const std::span<const double> diagonal = first_.metric.diagonal();
  const auto stretched = [&](Index i, Index row) {
    return diagonal.empty() ? stretched_(i, row) : diagonal[i] * rows_.x(i, row);
  };
  const auto gap = [&](Index row) {
    return squared_distance(stretched, rows_.x.rows, anchor, row);
  };
  const Index other = tournament(random, rows_.size(), tuning.tournament_rows, [&](Index row) {
    return squared_distance(rows_.y, outputs_, anchor, row) / gap(row);
  });
  const double gain =
      tuning.rise_between_rows * random.lognormal(tuning.steepness_scatter) / gap(other);
  Vector step(static_cast<std::size_t>(rows_.x.rows));
  Vector middle = step;
  for (Index i = 0; i < rows_.x.rows; ++i) {
    step[i] = gain * (stretched(i, other) - stretched(i, anchor));
    middle[i] = (rows_.x(i, other) + rows_.x(i, anchor)) / 2;
  }
  const Vector direction = first_.metric(step);
  return covariance_.node(direction, std::min(covariance_.steepness(direction), tuning.steepest),
                          middle);
}

/// Tilts the parent about a row near its midpoint, then shifts it and changes its steepness.
Vector Candidates::mutant(Random& random, std::span<const double> parent) const {
  const Index pivot = tournament(random, rows_.size(), tuning.tournament_rows, [&](Index row) {
    return 1 / (std::abs(dot(column_of(rows_.x, row), parent) + parent.back()) + 1e-3);
  });
  const double steepness = covariance_.steepness(parent);
  Vector tilt = first_.metric.draw(random);
  if (random.uniform() < tuning.mutant_stays_sparse) {
    for (std::size_t i = 0; i < tilt.size(); ++i) tilt[i] = parent[i] == 0 ? 0 : tilt[i];
  }
  const double size =
      tuning.mutant_tilt * std::sqrt(steepness) * random.lognormal(tuning.steepness_scatter);
  Vector node = covariance_.node(tilt, size, column_of(rows_.x, pivot));
  node.back() += tuning.mutant_shift * random.normal();
  const double zoom = std::min(random.lognormal(tuning.mutant_zoom), tuning.steepest / steepness);
  for (std::size_t i = 0; i < node.size(); ++i) node[i] = (node[i] + parent[i]) * zoom;
  return node;
}

Vector Candidates::draw(Random& random, Index number, std::span<const double> errors,
                        const HostMatrix& layer) const {
  constexpr Index families = 5;
  const int entrants = 1 << (number / families % tuning.anchor_tournament_sizes);
  const Index anchor =
      tournament(random, rows_.size(), entrants, [&](Index row) { return errors[row]; });
  const double fraction = random.uniform();
  const auto place = [&](const Vector& direction, double low, double high) {
    return covariance_.node(direction, low * std::pow(high / low, fraction),
                            column_of(rows_.x, anchor));
  };
  const double gentlest = tuning.gentlest_fraction * first_.steepness;
  Vector node;
  switch (number % families) {
    case 0:
      node = place(first_.metric.draw(random), gentlest, tuning.steepest_oblique);
      break;
    case 1:
      node = place(sparse(random, 1), first_.steepness, tuning.steepest);
      break;
    case 2:
      node = place(sparse(random, tuning.sparse_inputs), gentlest, tuning.steepest_oblique);
      break;
    case 3:
      node = between(random, anchor);
      break;
    default:
      node = mutant(random, column_of(layer, random.below(layer.cols)));
  }
  const double sign = random.sign();
  for (double& value : node) value *= sign;
  return node;
}

}  // namespace gprelm::detail
