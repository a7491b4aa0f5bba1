#include "posterior/rounder.hpp"

#include <cmath>
#include <vector>

#include "features/ridge_group.hpp"

namespace gprelm::detail {
namespace {

Array uploaded(Backend& backend, const HostMatrix& matrix) {
  Array array = make_array(backend, matrix.rows, matrix.cols);
  backend.upload(matrix.values.data(), array.data, array.size() * bytes_per_value);
  return array;
}

}  // namespace

Rounder::Rounder(Backend& backend, const Network& network, const Rounding& rounding)
    : backend_(backend),
      nodes_(rounding.spans.cols - network.outputs()),
      extras_(1 + network.outputs()),
      bits_(rounding.bits),
      from_float64_(rounding.from_float64) {
  if (!from_float64_) layer_.emplace(backend, leading_ridges(network).nodes());
  HostMatrix units(RowsToRound::width(nodes_, network.outputs(), bits_), 1);
  HostMatrix centres(nodes_ + extras_, 1);
  const double sqrt_weight = std::sqrt(rounding.weight);
  std::vector<float> spans(static_cast<std::size_t>(2 * padded(nodes_)));
  for (Index node = 0; node < nodes_; ++node) {
    const auto gain = static_cast<float>(largest_whole(bits_) / rounding.spans(1, node));
    spans[node] = static_cast<float>(rounding.spans(0, node));
    spans[padded(nodes_) + node] = gain;
    units(node, 0) = sqrt_weight / gain;
    centres(node, 0) = spans[node] / sqrt_half;
  }

  // Extras have bits to spare, so they leave room for rows of four times the weight. A gain that is
  // a power of 2 keeps a weight of 1 exact.
  const Digits digits = Digits::beside(bits_);
  HostMatrix extras(2, extras_);
  for (Index extra = 0; extra < extras_; ++extra) {
    const double reach = 2 * sqrt_weight * (extra == 0 ? 1 : rounding.spans(1, nodes_ + extra - 1));
    extras(0, extra) = extra == 0 ? 0 : rounding.spans(0, nodes_ + extra - 1);
    extras(1, extra) = std::ldexp(1.0, std::ilogb(digits.largest / reach));
    centres(nodes_ + extra, 0) = extras(0, extra) / sqrt_half;
    // The correlation's last feature is u times `sqrt_half`, so u is summed as that.
    double unit = (extra == 0 ? sqrt_half : 1) / extras(1, extra);
    for (int place = 0; place < digits.count; ++place, unit /= 2 * digits.largest) {
      units(digit(place) + extra, 0) = unit;
    }
  }

  units_ = uploaded(backend, units);
  centres_ = uploaded(backend, centres);
  feature_spans_ = upload<float>(backend, spans);
  extra_spans_ = uploaded(backend, extras);

  rows_ = {.layer = layer_ ? layer_->layer() : Float32Layer{.nodes = nodes_},
           .correlates = !from_float64_ && leading_ridges(network).correlates(),
           .centres = feature_spans_.get(),
           .gains = feature_spans_.get() + padded(nodes_),
           .extras = extra_spans_,
           .sqrt_weight_gain = 1 / sqrt_weight,
           .least_sqrt_weight = rounding.least_sqrt_weight(),
           .units = units_.data};
}

WholeBlock Rounder::round(const Block& block, void* memory, Fate* fates, Matrix features,
                          Matrix centring) const {
  RowsToRound rows = rows_;
  if (from_float64_) {
    rows.given = block.phi;
  } else {
    rows.inputs = block.inputs;
  }
  rows.sqrt_weights = block.sqrt_weights;
  rows.targets = block.both;
  rows.fates = fates;
  rows.features = features;
  rows.centring = centring;
  const WholeBlock whole{memory, width(), block.count, bits_};
  block.lane.round_rows(rows, whole);
  return whole;
}

Array Rounder::gram_of(WholeSums sums) const {
  const Array all = make_array(backend_, width(), width());
  backend_.scale_sums(sums, units_, all);
  add_digits(all);
  const Index size = nodes_ + extras_;
  add_centres(all.block(0, 0, size, size));
  if (rows_.correlates) return {all.block(0, 0, size, size), all.memory};

  // There is no constant feature, so the outputs take the place of u.
  const Index outputs = extras_ - 1;
  const Array rows = clone(backend_, all.block(nodes_ + 1, 0, outputs, size));
  copy(backend_, rows.col_range(0, nodes_), all.block(nodes_, 0, outputs, nodes_));
  copy(backend_, rows.col_range(nodes_ + 1, outputs), all.block(nodes_, nodes_, outputs, outputs));
  return {all.block(0, 0, size - 1, size - 1), all.memory};
}

/// Adds the products of the later digits to those of the first ones.
void Rounder::add_digits(Matrix all) const {
  const Matrix among_extras = all.block(nodes_, nodes_, extras_, extras_);
  for (int place = 1; place < Digits::beside(bits_).count; ++place) {
    const Matrix rows = all.row_range(digit(place), extras_);
    backend_.add(1, Op::plain, rows.col_range(0, nodes_), 1, all.block(nodes_, 0, extras_, nodes_));
    for (int other = 0; other <= place; ++other) {
      const ConstMatrix products = rows.col_range(digit(other), extras_);
      backend_.add(1, Op::plain, products, 1, among_extras);
      if (other < place) backend_.add(1, Op::transposed, products, 1, among_extras);
    }
  }
}

/// A row was a + u c, and `gram` has the sum of a a'. With p the sum of u a, which is u's own row
/// and column, the rest is c q' + q c' for q = p + (the sum of u^2) c / 2.
void Rounder::add_centres(Matrix gram) const {
  const Array both = make_array(backend_, gram.rows, 3);  // c, q, c.
  const Matrix q = both.col_range(1, 1);
  copy(backend_, centres_, both.col_range(0, 1));
  copy(backend_, centres_, both.col_range(2, 1));
  backend_.add(1, Op::transposed, gram.block(nodes_, 0, 1, nodes_), 0, q.row_range(0, nodes_));
  copy(backend_, gram.block(nodes_, nodes_, extras_, 1), q.row_range(nodes_, extras_));
  backend_.gemm(0.5, Op::plain, centres_, Op::plain, gram.block(nodes_, nodes_, 1, 1), 1, q);
  backend_.gemm(1, Op::plain, both.col_range(0, 2), Op::transposed, both.col_range(1, 2), 1, gram);
}

Evaluation evaluate_as_fitted(Job& job, const Network& network, const Posterior& posterior,
                              const Rows& rows, Wanted wanted) {
  const Rounded& rounded = posterior.gram_factor.rounded;
  if (!rounded.coarsest || rounded.mixed)
    return evaluate(job, network, posterior, rows.x, wanted, rows.groups);

  Backend& backend = job.backend();
  const Index count = rows.x.rows;
  const Index outputs = posterior.coefficients.cols;
  const Array values = make_array(backend, evaluation_rows(outputs, wanted), count);
  const auto fates = backend.allocate(count);
  const Rounder rounder(backend, network, *rounded.coarsest);
  Pass pass(job, network, count,
            {.spare_rows = network.width() + rounder.width() / 4, .depth = Depth::last_inputs});
  std::vector<std::shared_ptr<void>> memory(static_cast<std::size_t>(pass.lanes()));
  for (auto& each : memory) each = backend.allocate(rounder.bytes(pass.block_rows()));
  WholeTable source(rows);
  pass.run(source, {}, [&](Block block) {
    block.phi = block.take(network.width());
    // Rows that were left out need their float64 features only for a leverage, which squares the
    // errors and divides them by the noise.
    const bool exact = wanted == Wanted::leverage || rounded.coarsest->from_float64;
    if (exact) {
      pass.map().activate(block, {});
    } else if (leading_ridges(network).correlates()) {
      fill(block.lane, block.phi.row_range(network.nodes(), 1), sqrt_half);
    }
    rounder.round(block, memory[block.slot].get(), static_cast<Fate*>(fates.get()) + block.first,
                  block.phi, exact ? Matrix{} : block.centring);
    evaluate(block, posterior, wanted, values.col_range(block.first, block.count));
  });
  return {to_host(backend, values), outputs};
}

}  // namespace gprelm::detail
