#include "features/feature_map.hpp"

#include <utility>

#include "data/encoding.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {
namespace {

/// cuBLAS takes up to 1.7 times as long over columns that do not start at multiples of 128 bytes.
Index gap_after(const Backend& backend, Index height) {
  constexpr Index least_aligned = 64;
  return backend.device() == host || height < least_aligned ? 0 : padded(height) - height;
}

}  // namespace

FeatureMap::FeatureMap(Backend& backend, const Network& network)
    : inputs_(std::ssize(network.inputs)),
      outputs_(network.outputs()),
      copied_(network.effects.empty() ? 0 : network.columns),
      effects_(network.effects.on(backend)),
      misses_variance_(kernel_group(network) != nullptr),
      hidden_layer_(network.layers.size() - (has_centres(network) ? 2 : 1)) {
  std::vector<Term> terms = network.inputs;
  terms.insert(terms.end(), network.targets.begin(), network.targets.end());
  terms.push_back({.kind = Term::Kind::sqrt});
  for (const Term& term : copying_terms(copied_)) terms.push_back(term);
  terms_ = upload<Term>(backend, terms);

  Index earlier = 0;
  for (const HiddenLayer& layer : network.layers) {
    PlacedLayer placed{{}, {earlier, 0}};
    for (const auto& group : layer.groups) {
      placed.groups.push_back({group->on(backend),
                               {placed.features.height, group->width()},
                               {memo_height_, group->memo_height()}});
      placed.features.height += group->width();
      memo_height_ += group->memo_height();
    }
    earlier += placed.features.height;
    layers_.push_back(std::move(placed));
  }
}

Index FeatureMap::fill_height(const Network& network, Depth depth) {
  Index height = std::ssize(network.inputs) + network.outputs() + 1;
  if (!network.effects.empty()) height += network.columns + 1;
  for (const HiddenLayer& layer : network.layers) height += layer.width() + layer.memo_height();
  return depth == Depth::features ? height : height - network.width();
}

Index FeatureMap::fill_gap(const Backend& backend, const Network& network, Depth depth) {
  return gap_after(backend, network.outputs() + (depth == Depth::features ? network.width() : 0));
}

Index FeatureMap::pull_back_height(const Network& network) {
  Index height = 0;
  for (const HiddenLayer& layer : network.layers) height += layer.width();
  return height - network.width();
}

GroupBlock FeatureMap::part_of(const Block& block, std::size_t layer,
                               const PlacedGroup& group) const {
  const Matrix inputs = layer == 0 ? block.encoded : layers_[layer - 1].features.of(block.earlier);
  const Matrix features =
      layer + 1 == layers_.size() ? block.phi : layers_[layer].features.of(block.earlier);
  return {block.lane, inputs, group.features.of(features), group.memo.of(block.memo)};
}

void FeatureMap::evaluate(const Block& block, std::size_t layer, ConstMatrix sqrt_weights) const {
  for (const PlacedGroup& group : layers_[layer].groups) {
    group.map->evaluate(part_of(block, layer, group), sqrt_weights);
  }
}

void FeatureMap::fill(const Rows& rows, Block& block, Depth depth) const {
  Backend& lane = block.lane;
  const PlacedLayer& last = layers_.back();
  const Index width = depth == Depth::features ? last.features.height : 0;
  block.both = block.take(width + outputs_, gap_after(lane, width + outputs_));
  block.inputs = block.encoded = block.take(inputs_);
  block.earlier = block.take(last.features.top);
  block.phi = block.both.row_range(0, width);
  block.memo = block.take(memo_height_);
  block.centring = hidden_layer().groups.front().memo.of(block.memo);
  block.missed = misses_variance_ ? block.memo.row_range(memo_height_ - 1, 1) : Matrix{};
  block.sqrt_weights = rows.weights.data == nullptr ? Matrix{} : block.take(1);

  const Term* targets = terms_.get() + inputs_;
  if (!block.sqrt_weights.empty()) {
    lane.encode(rows.weights, targets + outputs_, {}, block.sqrt_weights);
  }
  if (copied_ == 0) {
    lane.encode(rows.x, terms_.get(), {}, block.encoded);
  } else {
    // Both steps read the copy, so that host rows travel to a GPU only once.
    const Matrix copy = block.take(copied_);
    lane.encode(rows.x, targets + outputs_ + 1, {}, copy);
    lane.encode(View::row_major(copy.data, copy.cols, copy.rows, lane.device()), terms_.get(), {},
                block.encoded);
    const Matrix groups = rows.groups.data == nullptr ? Matrix{} : block.take(1);
    if (!groups.empty()) lane.encode(rows.groups, targets + outputs_ + 1, {}, groups);
    effects_.apply(lane, copy, terms_.get(), block.encoded, groups);
  }
  lane.encode(rows.y, targets, block.sqrt_weights, block.both.row_range(width, outputs_));

  for (std::size_t layer = 0; layer + 1 < layers_.size(); ++layer) {
    evaluate(block, layer, {});
    block.inputs = layers_[layer].features.of(block.earlier);
  }
  if (depth == Depth::features) activate(block, block.sqrt_weights);
}

void FeatureMap::activate(const Block& block, ConstMatrix sqrt_weights) const {
  evaluate(block, layers_.size() - 1, sqrt_weights);
}

void FeatureMap::pull_back(Block block, Matrix slopes, Matrix out,
                           ConstMatrix missed_slopes) const {
  const Matrix earlier_slopes = block.take(block.earlier.rows);
  for (std::size_t layer = layers_.size(); layer-- > 0;) {
    const Matrix next = layer == 0 ? out : layers_[layer - 1].features.of(earlier_slopes);
    // The first group overwrites what was there, and the others add to it.
    double keep = 0;
    for (const PlacedGroup& group : layers_[layer].groups) {
      GroupBlock part = part_of(block, layer, group);
      part.missed_slopes = missed_slopes;
      group.map->differentiate(part, group.features.of(slopes), std::exchange(keep, 1), next);
    }
    slopes = next;
  }
}

}  // namespace gprelm::detail
