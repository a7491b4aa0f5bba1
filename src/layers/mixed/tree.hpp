// One small regression tree, grown on histograms to take a Newton step on some loss.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "layers/mixed/bins.hpp"

namespace gprelm::detail {

/// The rows whose bin of `input` is from `first` to `last`.
struct BinRange {
  Index input;
  Index first;
  Index last;

  auto operator<=>(const BinRange&) const = default;
};

/// The rows that lie in all these ranges, which are of different inputs and in their order.
using Box = std::vector<BinRange>;

struct Tree {
  struct Node {
    Box box{};
    double rows = 0;
    std::vector<double> step{};  ///< For each output.
    /// Unless it is a leaf: rows whose bin of `input` is above `bin` go to `left + 1`.
    Index left = 0;
    Index input = 0;
    Index bin = 0;
    double gain = 0;
  };

  std::vector<Node> nodes;  ///< The root, and then each split's two children.

  /// The number of each row's leaf.
  void find_leaves(const Bins& bins, std::vector<std::uint8_t>& leaves) const;
};

/// It keeps its working memory from one tree to the next.
class TreeGrower {
 public:
  TreeGrower(const Bins& bins, Index outputs) : bins_(bins), outputs_(outputs) {}

  /// `derivatives` has a column for each row: the loss's first derivative for each output,
  /// and then its second for each. The tree sees only the `rows` and `inputs` given.
  Tree grow(const HostMatrix& derivatives, std::span<const std::int32_t> rows,
            std::span<const Index> inputs, Index most_leaves, Random& random);

 private:
  struct Leaf {
    Index node = 0;
    std::span<std::int32_t> rows{};
    /// For each bin of each input, the sums of the derivatives.
    double* histogram = nullptr;
    double gain = 0;  ///< Of its best split, which these two give.
    Index input = 0;
    Index bin = 0;
  };

  [[nodiscard]] Index stride() const { return 2 * outputs_; }
  template <bool OneOutput>
  void fill_histogram(const HostMatrix& derivatives, const Leaf& leaf);
  /// Also gives the leaf's node its step.
  template <bool OneOutput>
  void find_split(Tree& tree, Leaf& leaf, Random& random);
  template <bool OneOutput>
  Tree grow_leaves(const HostMatrix& derivatives, Index most_leaves, Random& random);

  const Bins& bins_;
  Index outputs_;
  std::span<const Index> inputs_;
  std::vector<Index> starts_;  ///< Of each of those inputs in a histogram, and then its size.
  std::vector<std::int32_t> rows_;
  std::vector<std::int32_t> moved_;
  std::vector<double> gathered_;
  std::vector<double> histograms_;
};

}  // namespace gprelm::detail
