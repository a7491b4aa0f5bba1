#include "layers/mixed/tree.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "base/call.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

Box narrowed(Box box, const BinRange& range) {
  const auto at = std::ranges::lower_bound(box, range.input, {}, &BinRange::input);
  if (at == box.end() || at->input != range.input) {
    box.insert(at, range);
  } else {
    *at = {range.input, std::max(at->first, range.first), std::min(at->last, range.last)};
  }
  return box;
}

}  // namespace

void Tree::find_leaves(const Bins& bins, std::vector<std::uint8_t>& leaves) const {
  leaves.assign(static_cast<std::size_t>(bins.rows), 0);
  // A split at a time over runs of rows, which the compiler turns into vector instructions.
  constexpr Index run = 64;
  for (std::size_t number = 0; number < nodes.size(); ++number) {
    const Node& node = nodes[number];
    if (node.left == 0) continue;
    const auto own = static_cast<std::uint8_t>(number);
    const auto left = static_cast<std::uint8_t>(node.left);
    const auto bin = static_cast<std::uint8_t>(node.bin);
    const auto moved = [&](std::uint8_t leaf, std::uint8_t code) {
      const auto child = static_cast<std::uint8_t>(left + (code > bin ? 1 : 0));
      return leaf == own ? child : leaf;
    };
    const std::uint8_t* codes = bins.of_input(node.input);
    std::uint8_t* at = leaves.data();
    Index row = 0;
    for (; row + run <= bins.rows; row += run) {
      std::array<std::uint8_t, run> next{};
      for (Index i = 0; i < run; ++i) next[i] = moved(at[row + i], codes[row + i]);
      std::ranges::copy(next, at + row);
    }
    for (; row < bins.rows; ++row) at[row] = moved(at[row], codes[row]);
  }
}

template <bool OneOutput>
void TreeGrower::fill_histogram(const HostMatrix& derivatives, const Leaf& leaf) {
  const Index height = OneOutput ? 2 : 2 * outputs_;
  const Index count = std::ssize(leaf.rows);
  std::fill_n(leaf.histogram, starts_.back(), 0.0);
  gathered_.resize(static_cast<std::size_t>(height * count));
  for (Index at = 0; at < count; ++at) {
    std::copy_n(&derivatives.view()(0, leaf.rows[at]), height, &gathered_[at * height]);
  }
  // Neighbouring rows often share a bin, and then wait for each other. So they take several inputs
  // in turn.
  constexpr Index together = 8;
  const std::int32_t* rows = leaf.rows.data();
  for (Index first = 0; first < std::ssize(inputs_); first += together) {
    const Index some = std::min(together, std::ssize(inputs_) - first);
    std::array<const std::uint8_t*, together> codes{};
    std::array<double*, together> sums{};
    for (Index i = 0; i < some; ++i) {
      codes[i] = bins_.of_input(inputs_[first + i]);
      sums[i] = leaf.histogram + starts_[first + i];
    }
    for (Index at = 0; at < count; ++at) {
      const double* __restrict own = &gathered_[at * height];
      for (Index i = 0; i < some; ++i) {
        double* __restrict bin = sums[i] + codes[i][rows[at]] * height;
        for (Index what = 0; what < height; ++what) bin[what] += own[what];
      }
    }
  }
}

template <bool OneOutput>
void TreeGrower::find_split(Tree& tree, Leaf& leaf, Random& random) {
  const Index outputs = OneOutput ? 1 : outputs_;
  const Index size = 2 * outputs;
  const double ridge = mixing.leaf_ridge;
  constexpr Index most_size = OneOutput ? 2 : 2 * mixing.most_outputs;
  std::array<double, most_size> total{};
  for (Index at = 0; at < starts_[1]; at += size) {
    for (Index what = 0; what < size; ++what) total[what] += leaf.histogram[at + what];
  }
  Tree::Node& node = tree.nodes[leaf.node];
  node.rows = static_cast<double>(leaf.rows.size());
  double unsplit = 0;
  for (Index output = 0; output < outputs; ++output) {
    node.step.push_back(-total[output] / (total[outputs + output] + ridge));
    unsplit -= node.step.back() * total[output];
  }

  leaf.gain = 0;

  for (Index number = 0; number < std::ssize(inputs_); ++number) {
    const Index input = inputs_[number];
    // Chance spreads the boxes over more inputs, and parts ties, which rounding must not.
    const double luck = 1 + mixing.gain_scatter * random.uniform();
    if (std::ssize(node.box) == mixing.most_box_inputs &&
        std::ranges::count(node.box, input, &BinRange::input) == 0)
      continue;
    std::array<double, most_size> left{};
    // The margins keep rounding errors from splitting off no rows, or from choosing among equal
    // splits.
    double best = unsplit * (1 + 1e-9) + 1e-9;
    Index best_bin = -1;
    const double* sums = leaf.histogram + starts_[number];
    for (Index bin = 0; bin + 1 < bins_.count(input); ++bin, sums += size) {
      if (sums[outputs] == 0) continue;  // An empty bin.

      for (Index what = 0; what < size; ++what) left[what] += sums[what];

      double split = 0;
      for (Index output = 0; output < outputs; ++output) {
        const double right = total[output] - left[output];
        const double left_weight = left[outputs + output] + ridge;
        const double right_weight = total[outputs + output] - left[outputs + output] + ridge;
        split += (left[output] * left[output] * right_weight + right * right * left_weight) /
                 (left_weight * right_weight);
      }
      if (split > best) {
        best = split * (1 + 1e-9);
        best_bin = bin;
      }
    }
    if (best_bin < 0 || luck * (best - unsplit) <= leaf.gain) continue;
    leaf.gain = luck * (best - unsplit);
    leaf.input = input;
    leaf.bin = best_bin;
  }
}

template <bool OneOutput>
Tree TreeGrower::grow_leaves(const HostMatrix& derivatives, Index most_leaves, Random& random) {
  const Index size = starts_.back();
  Tree tree{{Tree::Node{}}};
  std::vector<Leaf> leaves{{0, rows_, histograms_.data()}};
  fill_histogram<OneOutput>(derivatives, leaves.front());
  find_split<OneOutput>(tree, leaves.front(), random);
  while (std::ssize(leaves) < most_leaves) {
    heed_cancellation();
    Leaf& parent = *std::ranges::max_element(leaves, {}, &Leaf::gain);
    if (parent.gain == 0) break;
    const Index left = std::ssize(tree.nodes);
    Tree::Node& node = tree.nodes[parent.node];
    node.left = left;
    node.input = parent.input;
    node.bin = parent.bin;
    node.gain = parent.gain;
    const Box box = node.box;
    tree.nodes.push_back({narrowed(box, {parent.input, 0, parent.bin})});
    tree.nodes.push_back(
        {narrowed(box, {parent.input, parent.bin + 1, bins_.count(parent.input) - 1})});

    // Without a branch, which would be mispredicted half the time.
    const std::uint8_t* codes = bins_.of_input(parent.input);
    std::size_t stay = 0;
    std::size_t go = 0;
    for (const std::int32_t row : parent.rows) {
      const std::size_t goes = codes[row] > parent.bin ? 1 : 0;
      parent.rows[stay] = moved_[go] = row;
      stay += 1 - goes;
      go += goes;
    }
    std::copy_n(moved_.begin(), go, parent.rows.subspan(stay).begin());

    // The larger child's histogram is its parent's less the smaller one's.
    Leaf smaller{left, parent.rows.first(stay)};
    Leaf larger{left + 1, parent.rows.subspan(stay)};
    if (stay > go) std::swap(smaller, larger);
    smaller.histogram = histograms_.data() + std::ssize(leaves) * size;
    larger.histogram = parent.histogram;
    fill_histogram<OneOutput>(derivatives, smaller);
    std::transform(larger.histogram, larger.histogram + size, smaller.histogram, larger.histogram,
                   std::minus());
    find_split<OneOutput>(tree, smaller, random);
    find_split<OneOutput>(tree, larger, random);
    parent = larger;
    leaves.push_back(smaller);
  }
  return tree;
}

Tree TreeGrower::grow(const HostMatrix& derivatives, std::span<const std::int32_t> rows,
                      std::span<const Index> inputs, Index most_leaves, Random& random) {
  inputs_ = inputs;
  starts_.assign(1, 0);
  for (const Index input : inputs)
    starts_.push_back(starts_.back() + bins_.count(input) * stride());
  rows_.assign(rows.begin(), rows.end());
  moved_.resize(rows.size());
  histograms_.resize(
      std::max(histograms_.size(), static_cast<std::size_t>(most_leaves * starts_.back())));
  return outputs_ == 1 ? grow_leaves<true>(derivatives, most_leaves, random)
                       : grow_leaves<false>(derivatives, most_leaves, random);
}

}  // namespace gprelm::detail
