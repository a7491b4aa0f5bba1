#include "layers/mixed/boosting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <numeric>
#include "backend/parallel.hpp"
#include "backend/steps.hpp"
#include "layers/mixed/tuning.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {

BoostingRows::BoostingRows(Job& job, const Sample& sample, bool indicators, std::uint64_t seed)
    : bins(job, sample.x),
      targets(sample.y.rows > mixing.most_outputs ? mixtures(sample.y, mixing.most_outputs, seed)
                                                  : sample.y),
      weights(sample.weights),
      counts(sample.counts),
      logistic(indicators && targets.rows == sample.y.rows) {}

Booster::Booster(const BoostingRows& data, const std::vector<bool>& judges,
                 std::span<const Index> inputs, const BoostingPlan& plan, Random random)
    : data_(data),
      plan_(plan),
      random_(random),
      inputs_(inputs.begin(), inputs.end()),
      start_(static_cast<std::size_t>(data.targets.rows)),
      sums_(data.outputs(), data.bins.rows),
      grower_(data.bins, data.outputs()),
      derivatives_(2 * data.outputs(), data.bins.rows) {
  double weight = 1e-300;
  for (std::int32_t row = 0; row < data.bins.rows; ++row) {
    (judges[row] ? judging_ : learning_).push_back(row);
    // The same for every booster of these rows, so that their sums of trees are alike.
    weight += data.weights[row];
    for (Index output = 0; output < data.targets.rows; ++output)
      start_[output] += data.weights[row] * data.targets(output, row);
  }
  for (double& sum : start_) sum = data.logistic ? std::log(sum + 0.5) : sum / weight;
  if (data.outputs() < data.targets.rows) start_ = {start_[1] - start_[0]};
}

void Booster::fit_at(Index row, double* fitted) const {
  for (Index output = 0; output < sums_.rows; ++output)
    fitted[output] = start_[output] + sums_(output, row);
  if (sums_.rows < data_.targets.rows) {
    fitted[1] = sigmoid_of(fitted[0]);
    fitted[0] = 1 - fitted[1];
  } else if (data_.logistic) {
    softmax_of(1, fitted, sums_.rows);
  }
}

/// A hash is several times quicker than `Random`.
void Booster::draw_rows() {
  const std::uint64_t salt = hash_combine(0, random_.uniform());
  const auto limit = static_cast<std::uint64_t>(mixing.row_fraction * 0x1p32);
  drawn_.resize(learning_.size());
  std::size_t kept = 0;
  for (const std::int32_t row : learning_) {
    drawn_[kept] = row;
    kept += hash_combine(hash_combine(salt, row), 0) >> 32U < limit ? 1 : 0;
  }
  drawn_.resize(kept);
}

/// See `TreeGrower::grow`.
void Booster::differentiate() {
  const Index outputs = sums_.rows;
  const Index skipped = data_.targets.rows - outputs;
  std::vector<double> all(static_cast<std::size_t>(data_.targets.rows));
  const double* fitted = all.data() + skipped;
  for (const Index row : drawn_) {
    fit_at(row, all.data());
    const double weight = data_.weights[row];
    for (Index output = 0; output < outputs; ++output) {
      derivatives_(output, row) = weight * (fitted[output] - data_.targets(skipped + output, row));
      derivatives_(outputs + output, row) =
          weight * (data_.logistic ? fitted[output] * (1 - fitted[output]) : 1);
    }
  }
}

void Booster::add_trees(Index count) {
  const Index inputs = std::ssize(inputs_);
  const auto some = std::max<Index>(
      std::lround(mixing.input_fraction * static_cast<double>(inputs)), std::min<Index>(inputs, 3));
  for (; count > 0; --count) {
    draw_rows();
    for (Index at = 0; at < some; ++at)
      std::swap(inputs_[at], inputs_[at + random_.below(inputs - at)]);
    differentiate();
    Tree& tree = trees_.emplace_back(
        grower_.grow(derivatives_, drawn_, std::span(inputs_).first(some), plan_.leaves, random_));
    HostMatrix steps(sums_.rows, std::ssize(tree.nodes));
    for (Index at = 0; Tree::Node & node : tree.nodes) {
      for (double& step : node.step) step *= plan_.rate;
      std::ranges::copy(node.step, &steps(0, at++));
    }
    tree.find_leaves(data_.bins, leaves_);
    for (Index output = 0; output < sums_.rows; ++output) {
      for (Index row = 0; row < sums_.cols; ++row)
        sums_(output, row) += steps(output, leaves_[row]);
    }
  }
}

double Booster::loss() const {
  std::vector<double> fitted(static_cast<std::size_t>(data_.targets.rows));
  double total = 0;
  for (const Index row : judging_) {
    fit_at(row, fitted.data());
    double loss = 0;
    for (Index output = 0; output < data_.targets.rows; ++output) {
      const double target = data_.targets(output, row);
      if (!data_.logistic) loss += (fitted[output] - target) * (fitted[output] - target);
      if (data_.logistic && target > 0) loss -= std::log(fitted[output] + 1e-12);
    }
    // A much-repeated row would otherwise decide alone.
    total += loss * data_.weights[row] / data_.counts[row];
  }
  return total;
}

HostMatrix Booster::fitted() const {
  HostMatrix all(data_.targets.rows, data_.targets.cols);
  for (Index row = 0; row < all.cols; ++row) fit_at(row, &all(0, row));
  return all;
}

double Booster::reach() const {
  const auto [low, high] = std::ranges::minmax(sums_.values);
  return std::max(-low, high);
}

BoostingStop boost(int threads, std::span<Booster> boosters, const BoostingPlan& plan,
                   const std::function<void()>& at_best,
                   const std::function<void(Index trees)>& between) {
  BoostingStop best{0, HUGE_VAL};
  std::vector<double> losses(boosters.size());
  for (Index trees = 0; trees <= plan.most_trees; trees += TreeStep::together) {
    parallel_for(threads, std::ssize(boosters), [&](Index at) {
      if (trees > 0) boosters[at].add_trees(TreeStep::together);
      losses[at] = boosters[at].loss();
    });
    if (between) between(trees);
    if (const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);
        loss < best.loss * (1 - 1e-4) - 1e-9) {
      best = {trees, loss};
      at_best();
    } else if (static_cast<double>(trees - best.trees) >
               mixing.patience_steps / plan.rate +
                   mixing.patience_fraction * static_cast<double>(best.trees)) {
      break;
    }
  }
  return best;
}

}  // namespace gprelm::detail
