// The primal solver: O(N L^2) time and O(L^2) memory.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "features/pass.hpp"
#include "posterior/noise.hpp"

namespace gprelm::detail {

/// The most doubles that a primal fit holds at once.
double primal_values(Index nodes, Index inputs, Index outputs);
/// Throws, with the bytes needed, if they do not fit.
void require_primal_room(Job& job, Index nodes, Index inputs, Index outputs);
void require_primal_room(Job& job, const Network& network);

/// The lower triangle of the Gram matrix of [Phi Y] over some rows.
struct Gram {
  Array matrix{};
  Rounded rounded{};
};

/// Adds the rows to such a matrix, in float64.
void add_to_gram(Job& job, const Network& network, Source& source, Index rows, Matrix gram,
                 std::string_view stage = {});

/// The plain route: the Gram matrix, summed in one pass, and its Cholesky factors.
class PlainSystem {
 public:
  PlainSystem(Job& job, const Network& network, Source& source, Index rows,
              std::string_view stage = {});
  /// `gram` is on the job's back end.
  PlainSystem(Job& job, const Network& network, Gram gram);

  /// See `lowest_plain_exponent` for how small the noise may be.
  [[nodiscard]] Posterior solve(double noise) const;
  /// The same for a search, which must not outlive the system.
  [[nodiscard]] SolveAt solver() const;

 private:
  [[nodiscard]] std::vector<Posterior> solve_all(std::span<const double> noises) const;

  Job& job_;
  Index width_;
  Gram gram_;
  std::vector<double> target_squares_;
};

/// The stable route: a triangular Gram factor, as accurate as Householder QR would give. It whitens
/// the features by a sample's factor before SYRK, which costs about 2.3 times as much.
///
/// `sample` holds the features of a few times L rows, scaled to stand for all of them and for those
/// of `earlier`, a Gram factor without ridge which the result includes. `weights` are all those
/// rows'.
GramFactor stable_factor(Job& job, const Network& network, Source& source, Index rows,
                         ConstMatrix sample, const Moments& weights, std::string_view stage,
                         const GramFactor& earlier = {});

/// How many rows make such a sample.
inline Index whitening_rows(Index width) { return std::max<Index>(2048, 4 * width); }

/// `gram_factor` with more rows, stably, for a source that is read only once. `weights` are those
/// of all the rows, these included. The factor serves as their sample unless they are
/// `the_greater_part`.
GramFactor with_rows(Job& job, const Network& network, const GramFactor& gram_factor,
                     const Rows& rows, const Moments& weights, bool the_greater_part);

}  // namespace gprelm::detail
