#include "layers/autoencoders.hpp"

#include <algorithm>
#include <cmath>

#include "backend/array.hpp"
#include "base/fail.hpp"
#include "base/random.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {
namespace {

/// Solves (a a' + ridge I) b = rhs, or only with the Cholesky factor if `half`.
void solve_gram(Backend& backend, ConstMatrix a, double ridge, bool half, Matrix rhs) {
  const Array gram = make_array(backend, a.rows, a.rows);
  backend.syrk(Op::plain, a, 0, gram);
  add_to_diagonal(backend, gram, ridge);
  if (!backend.cholesky(gram)) fail(Code::numerical, "an autoencoder has no Cholesky factor");
  if (half) return backend.trsm(Op::plain, gram, rhs);
  backend.cholesky_solve(gram, rhs);
}

/// Random, with orthonormal rows or columns, whichever are fewer. Every device gets the same bits.
Array orthonormal(Job& job, Index rows, Index cols, Random& random) {
  HostMatrix wide(std::min(rows, cols), std::max(rows, cols));
  for (double& value : wide.values) value = random.normal();
  solve_gram(job.cpu(), wide.view(), 0, true, wide.view());
  Backend& backend = job.backend();
  return (rows <= cols ? clone : transposed)(backend, borrow(backend, wide.view()));
}

/// The weights that best rebuild `inputs` from a random layer's outputs, a node to a row.
Array decoder(Job& job, ConstMatrix inputs, Index nodes, Random& random) {
  Backend& backend = job.backend();
  const Array hidden =
      product(backend, Op::plain, orthonormal(job, nodes, inputs.rows, random), inputs);
  backend.sigmoid(orthonormal(job, nodes, 1, random), hidden);
  Array weights = make_array(backend, nodes, inputs.rows);
  backend.gemm(1, Op::plain, hidden, Op::transposed, inputs, 0, weights);
  solve_gram(backend, hidden, 0x1p-20 * static_cast<double>(inputs.cols), false, weights);
  return weights;
}

/// A decoder's weights have no natural size. These nodes have their directions, and pre-activations
/// that span 2 on the rows, so that none saturates. Each is 0 at a random point of its span, or all
/// would be odd about the same one.
HostMatrix spanning_nodes(const HostMatrix& weights, const HostMatrix& activations,
                          Random& random) {
  HostMatrix nodes(weights.cols + 1, weights.rows);
  for (Index node = 0; node < nodes.cols; ++node) {
    const Moments span = summarise(activations.table(), {}, node, 0, activations.cols, 1);
    const double middle = (span.low + span.high) / 2;
    const bool varies = span.high - middle > 1e-9 * std::abs(middle) + 1e-100;
    const double gain = varies ? 1 / (span.high - middle) : 0;
    for (Index i = 0; i < weights.cols; ++i) nodes(i, node) = gain * weights(node, i);
    nodes(weights.cols, node) = -gain * random.uniform(span.low, span.high);
  }
  return nodes;
}

}  // namespace

std::vector<HostMatrix> autoencoders(Job& job, const HostMatrix& x, std::span<const Index> sizes,
                                     std::uint64_t seed) {
  Backend& backend = job.backend();
  const auto widest = static_cast<double>(std::max(x.rows, std::ranges::max(sizes)));
  job.require_room(3 * (widest + static_cast<double>(std::ranges::max(sizes))) *
                       static_cast<double>(x.cols + std::ranges::max(sizes)),
                   "the autoencoders", "use fewer nodes, or more memory");
  std::vector<HostMatrix> layers;
  ConstArray inputs = borrow(backend, x.view());
  for (const Index size : sizes) {
    report_progress("encoding", std::ssize(layers), std::ssize(sizes));
    Random random(seed, Random::Purpose::autoencoder, static_cast<std::uint32_t>(layers.size()));
    const Array weights = decoder(job, inputs, size, random);
    const HostMatrix activations = download(backend, product(backend, Op::plain, weights, inputs));
    layers.push_back(spanning_nodes(download(backend, weights), activations, random));
    const Array layer = transposed(backend, borrow(backend, layers.back().view()));
    const Array outputs = product(backend, Op::plain, layer.col_range(0, inputs.rows), inputs);
    backend.sigmoid(layer.col_range(inputs.rows, 1), outputs);
    inputs = outputs;
  }
  return layers;
}

}  // namespace gprelm::detail
