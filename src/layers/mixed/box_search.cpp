#include "layers/mixed/box_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "backend/parallel.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

Sample joined(Sample rows, const Sample& more) {
  for (Index row = 0; row < more.size(); ++row) rows.append(more, row);
  return rows;
}

void add_to(std::vector<double>& sums, const std::vector<double>& more) {
  sums.resize(more.size());
  std::ranges::transform(sums, more, sums.begin(), std::plus());
}

void record_boxes(const Tree& tree, FoundBoxes& found) {
  for (const Tree::Node& node : tree.nodes) {
    if (node.left == 0) continue;
    const bool left = tree.nodes[node.left].rows <= tree.nodes[node.left + 1].rows;
    const Tree::Node& smaller = tree.nodes[node.left + (left ? 0 : 1)];
    const Tree::Node& larger = tree.nodes[node.left + (left ? 1 : 0)];
    BoxRecord& box = found.boxes[smaller.box];
    box.step.resize(node.step.size());
    for (std::size_t output = 0; output < box.step.size(); ++output)
      box.step[output] += smaller.step[output] - larger.step[output];
    box.fraction = smaller.rows / tree.nodes.front().rows;
    box.gain += node.gain;
    found.input_gains[node.input] += node.gain;
  }
}

}  // namespace

bool clearly_lower(std::vector<double> errors, const std::vector<double>& others, double fraction) {
  if (errors.size() != others.size()) return false;
  std::ranges::transform(others, errors, errors.begin(),
                         [&](double other, double own) { return fraction * other - own; });
  const Moments gain = moments_of(errors);
  return gain.mean * gain.count > mixing.clear_margin * std::sqrt(gain.squared_deviations) + 1e-9;
}

std::vector<Index> all_up_to(Index count) {
  std::vector<Index> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<Index> falling_order(const std::vector<double>& values) {
  std::vector<Index> order = all_up_to(std::ssize(values));
  std::ranges::stable_sort(order, std::greater(), [&](Index at) { return values[at]; });
  return order;
}

BoxSearch::BoxSearch(Job& job, const ShapingRows& shaping, std::uint64_t seed)
    : job_(job),
      seed_(seed),
      shaping_rows_(shaping.rows.size()),
      data_(job, joined(shaping.rows, shaping.held), shaping.has_indicators(), seed) {}

FoundBoxes BoxSearch::run(std::span<const Index> inputs, const BoostingPlan& plan,
                          std::uint32_t series) const {
  std::vector<bool> judges(static_cast<std::size_t>(shaping_rows_), false);
  judges.resize(data_.weights.size(), true);
  Booster booster(data_, judges, inputs, plan, {seed_, Random::Purpose::boxes, series});
  FoundBoxes found{.input_gains = std::vector<double>(data_.bins.cuts.size())};
  const BoostingStop stop = boost(1, {&booster, 1}, plan, [&] { found.fitted = booster.fitted(); });
  // The trees past the best count too: the posterior has more rows with which to judge their boxes.
  for (const Tree& tree : booster.trees()) record_boxes(tree, found);
  found.held_loss = stop.loss / static_cast<double>(data_.bins.rows - shaping_rows_);
  found.plan = {plan.leaves, plan.rate, stop.trees};

  return found;
}

std::vector<double> BoxSearch::squared_errors(const FoundBoxes& found, bool held) const {
  std::vector<double> errors;
  for (Index row = held ? shaping_rows_ : 0; row < (held ? data_.bins.rows : shaping_rows_);
       ++row) {
    double squares = 0;
    for (Index output = 0; output < data_.targets.rows; ++output)
      squares += std::pow(data_.targets(output, row) - found.fitted(output, row), 2);
    errors.push_back(squares * data_.weights[row] / data_.counts[row]);
  }
  return errors;
}

BoxSearch::Cut BoxSearch::useful_inputs() const {
  const Index all_inputs = data_.bins.inputs;
  Cut best{all_up_to(all_inputs)};
  if (all_inputs < mixing.fewest_screened_inputs) return best;
  const BoostingPlan plan{mixing.screening_leaves, mixing.screening_rate, mixing.screening_trees};
  FoundBoxes last = run(best.inputs, plan, 0);
  const std::vector<double> errors = squared_errors(last, true);
  const double clear_loss = last.held_loss * (1 - mixing.screening_gain);
  double lowest = last.held_loss;
  for (Index count = all_inputs / 2; count >= 4 && last.held_loss < mixing.screening_harm * lowest;
       count /= 2) {
    report_progress("screening inputs", all_inputs - count, all_inputs);
    std::vector<Index> inputs = falling_order(last.input_gains);
    inputs.resize(static_cast<std::size_t>(count));
    std::ranges::sort(inputs);
    last = run(inputs, plan, 0);
    if (last.held_loss >= lowest * (1 - 1e-6)) continue;
    lowest = last.held_loss;
    best = {inputs, lowest < clear_loss && clearly_lower(squared_errors(last, true), errors, 1)};
  }
  return best;
}

FoundBoxes BoxSearch::find_boxes() const {
  report_progress("finding boxes", 0, 1);
  const double rate =
      shaping_rows_ > mixing.many_rows ? mixing.search_rate_for_many : mixing.search_rate;
  const std::vector<Index> inputs = all_up_to(data_.bins.inputs);
  std::array<FoundBoxes, 2> runs;
  parallel_for(job_.threads(), std::ssize(runs), [&](Index at) {
    const BoostingPlan plan{mixing.search_leaves[at], rate,
                            mixing.search_trees[at] / (data_.outputs() > 4 ? 2 : 1)};
    runs[at] = run(inputs, plan, static_cast<std::uint32_t>(at + 1));
  });
  if (runs[1].held_loss < runs[0].held_loss * (1 - 1e-6)) std::swap(runs[0], runs[1]);
  auto& [pooled, other] = runs;
  for (const auto& [box, record] : other.boxes) {
    BoxRecord& sum = pooled.boxes[box];
    add_to(sum.step, record.step);
    sum.fraction = record.fraction;
    sum.gain += record.gain;
  }
  add_to(pooled.input_gains, other.input_gains);
  add_to(pooled.fitted.values, other.fitted.values);
  for (double& value : pooled.fitted.values) value /= 2;
  return std::move(pooled);
}

}  // namespace gprelm::detail
