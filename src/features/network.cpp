#include "features/network.hpp"

#include <utility>

#include "data/encoding.hpp"

namespace gprelm::detail {
namespace {

ConstMatrix weights_of(ConstMatrix layer) { return layer.col_range(0, layer.cols - 1); }
ConstMatrix biases_of(ConstMatrix layer) { return layer.col_range(layer.cols - 1, 1); }

}  // namespace

Network Network::with_targets(std::vector<Term> others) const {
  return {inputs, nodes, std::move(others), features, stack};
}

Network Network::encoded() const {
  return {identity_terms(std::ssize(inputs)), nodes, identity_terms(outputs()), features, stack};
}

Network encoded_network(ConstMatrix nodes, Index outputs) {
  return {identity_terms(nodes.rows - 1), nodes, identity_terms(outputs)};
}

FeatureMap::FeatureMap(Backend& backend, const Network& network)
    : inputs_(std::ssize(network.inputs)),
      width_(network.width()),
      outputs_(network.outputs()),
      earlier_(pull_back_height(network)),
      correlates_(network.correlates()) {
  std::vector<Term> terms = network.inputs;
  terms.insert(terms.end(), network.targets.begin(), network.targets.end());
  terms.push_back({.kind = Term::Kind::sqrt});
  terms_ = upload<Term>(backend, terms);
  for (const ConstMatrix layer : network.stack) {
    layers_.push_back(transposed(backend, borrow(backend, layer)));
  }
  layers_.push_back(transposed(backend, borrow(backend, network.nodes)));
}

Index FeatureMap::fill_height(const Network& network, Depth depth) {
  return std::ssize(network.inputs) + pull_back_height(network) +
         (depth == Depth::features ? network.width() : 0) + network.outputs() + 3;
}

Index FeatureMap::pull_back_height(const Network& network) {
  Index nodes = 0;
  for (const ConstMatrix layer : network.stack) nodes += layer.cols;
  return nodes;
}

void FeatureMap::fill(const Rows& rows, Block& block, Depth depth) const {
  Backend& lane = block.lane;
  const Index width = depth == Depth::features ? width_ : 0;
  const Term* targets = terms_.get() + inputs_;
  Matrix inputs = block.take(inputs_);
  block.earlier = block.take(earlier_);
  block.both = block.take(width + outputs_);
  block.phi = block.both.row_range(0, width);
  block.centring = block.take(2);

  Matrix sqrt_weights;
  if (rows.weights.data != nullptr) {
    sqrt_weights = block.take(1);
    lane.encode(rows.weights, targets + outputs_, {}, sqrt_weights);
  }
  lane.encode(rows.x, terms_.get(), {}, inputs);
  lane.encode(rows.y, targets, sqrt_weights, block.both.row_range(width, outputs_));

  Index done = 0;
  for (const Array& layer : std::span(layers_).first(layers_.size() - 1)) {
    const Matrix outputs = block.earlier.row_range(done, layer.rows);
    lane.gemm(1, Op::plain, weights_of(layer), Op::plain, inputs, 0, outputs);
    lane.sigmoid(biases_of(layer), outputs);
    inputs = outputs;
    done += layer.rows;
  }
  block.inputs = inputs;
  block.sqrt_weights = sqrt_weights;
  if (depth == Depth::features) activate(block, sqrt_weights);
}

void FeatureMap::activate(Block& block, ConstMatrix sqrt_weights) const {
  Backend& lane = block.lane;
  const Array& last = layers_.back();
  lane.gemm(1, Op::plain, weights_of(last), Op::plain, block.inputs, 0,
            block.phi.row_range(0, last.rows));
  if (correlates_) {
    lane.correlation_features(biases_of(last), sqrt_weights, block.phi, block.centring);
  } else {
    lane.sigmoid(biases_of(last), block.phi);
    detail::fill(lane, block.centring, 1);
    if (!sqrt_weights.empty()) lane.multiply(sqrt_weights, block.phi);
  }
}

void FeatureMap::pull_back(Block block, Matrix slopes, Matrix out) const {
  Backend& lane = block.lane;
  if (correlates_) {
    lane.pull_back(block.phi, block.centring, slopes);
  } else {
    lane.sigmoid_slope(block.phi, slopes);
  }
  slopes = slopes.row_range(0, layers_.back().rows);
  const Matrix earlier = block.take(earlier_);
  Index top = earlier_;
  for (std::size_t layer = layers_.size() - 1; layer > 0; --layer) {
    const Index nodes = layers_[layer - 1].rows;
    top -= nodes;
    const Matrix next = earlier.row_range(top, nodes);
    lane.gemm(1, Op::transposed, weights_of(layers_[layer]), Op::plain, slopes, 0, next);
    lane.sigmoid_slope(block.earlier.row_range(top, nodes), next);
    slopes = next;
  }
  lane.gemm(1, Op::transposed, weights_of(layers_.front()), Op::plain, slopes, 0, out);
}

}  // namespace gprelm::detail
