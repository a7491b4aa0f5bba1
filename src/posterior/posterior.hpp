#pragma once

#include <memory>
#include <span>
#include <vector>

#include <string_view>
#include "backend/array.hpp"

namespace gprelm::detail {

struct Rounding;

/// What fast precision did to some rows. It is all unset if they took float64.
struct Rounded {
  std::shared_ptr<const Rounding> coarsest{};
  /// What the squares of the rounding errors have added to each diagonal entry of G, on average.
  double ridge = 0;
  /// Whether some rows took another rounding, or none for a reason that a row does not show.
  bool mixed = false;

  /// Takes in other rows. There must be some on both sides.
  void join(const Rounded& other);
};

/// All that a posterior needs to know of some rows, in a form that adds up: with G = Phi' W Phi,
/// factor * factor' = G + ridge I, and factor * projected = Phi' W Y.
struct GramFactor {
  ConstArray factor{};  ///< Square and lower triangular if `ridge` is above 0; else any shape.
  ConstArray projected{};
  std::vector<double> target_squares{};
  double ridge = 0;
  /// Of the part of G that was summed plainly. Rounding errors forbid a noise below
  /// 2^lowest_plain_exponent times this. Rows that may go down to `lowest_fast_exponent` count for
  /// less.
  double plain_trace = 0;
  Rounded rounded{};
};

struct KernelBasis;

/// The Gaussian-process posterior for one noise variance. A row's *leverage* is Eq. 15's variance
/// over the noise, which is phi' (G + noise I)^-1 phi.
struct Posterior {
  enum class Form {
    primal,  ///< `factor` is the Cholesky factor of G + noise I.
    dual,    ///< `factor` is an F for which Eq. 15's variance is |phi|^2 - |F phi|^2.
    kernel,  ///< `factor` is the Cholesky factor of K + noise W^-1, and phi is a row's k.
  };

  Form form = Form::primal;
  double noise = 0;           ///< sigma^2, with any jitter but the `relative_jitter`.
  ConstArray coefficients{};  ///< The mean is coefficients' * phi (Eq. 30).
  ConstArray factor{};
  GramFactor gram_factor{};  ///< Not for kernels.

  std::shared_ptr<const KernelBasis> basis{};
  Kernel kernel{};
  double relative_jitter = 0;  ///< The fraction by which jitter raised the diagonal of K.

  /// For each output, noise * y' (C + noise W^-1)^-1 y: the squared error plus the prior's penalty.
  std::vector<double> misfit{};
  double log_determinant = 0;  ///< Of I + G / noise.

  /// Whether the outputs are logits, whose softmax the model predicts. See laplace.hpp.
  bool logistic = false;

  /// Targets that are noisier than the others have a larger noise, and a factor for it. Their
  /// coefficients and misfits, above, are at that noise. Only the primal form has any.
  struct Noisier {
    double noise = 0;
    ConstArray factor{};
  };
  std::vector<Noisier> noisier{};
  /// Empty, or for each output 0 if it has `noise`, and k if it has the k-th of `noisier`.
  std::vector<Index> noise_numbers{};

  /// Whether each factor has given way to its sketch, which serves only `evaluate`. See sketch.hpp.
  bool sketched = false;

  [[nodiscard]] Index noises() const { return 1 + std::ssize(noisier); }
  [[nodiscard]] Index noise_number(Index output) const {
    return noise_numbers.empty() ? 0 : noise_numbers[output];
  }
  [[nodiscard]] double noise_numbered(Index number) const {
    return number == 0 ? noise : noisier[number - 1].noise;
  }
  [[nodiscard]] double noise_of(Index output) const { return noise_numbered(noise_number(output)); }
  /// This posterior with only that noise, whose leverages are right for the outputs that have it.
  [[nodiscard]] Posterior with_noise(Index number) const;

  /// The same posterior in host memory, without its `basis`; or on `backend`, with no more of
  /// its `gram_factor` than `rounded`.
  [[nodiscard]] Posterior on_host(Backend& backend) const;
  [[nodiscard]] Posterior on(Backend& backend) const;

  /// Minus twice the log marginal likelihood of each of the first `outputs` outputs, on average
  /// and up to a constant, with their common scale at its best.
  [[nodiscard]] double cost(double observations, Index outputs) const;
};

inline std::string_view likelihood_name(const Posterior& posterior) {
  return posterior.logistic ? "logistic" : "gaussian";
}

/// Fills in `misfit` and `log_determinant`. `factor` is triangular with factor * factor' equal to
/// the Gram matrix plus noise I, in either form, and `pivots` is its diagonal.
void set_evidence(std::span<const double> pivots, std::vector<double> misfit,
                  const std::vector<double>& target_squares, Posterior& posterior);
void set_evidence(Backend& backend, ConstMatrix factor, std::vector<double> misfit,
                  const std::vector<double>& target_squares, Posterior& posterior);

Array product(Backend& backend, Op op, ConstMatrix a, ConstMatrix b);

/// The squared norms of the columns.
std::vector<double> squares_of(Backend& backend, ConstMatrix matrix);

/// How many digits a solve keeps at this condition number.
double digits_left(double condition);

/// A Gram matrix of trace T carries rounding errors near 2^-52 T. They spoil a solve unless
/// noise >= 2^lowest_plain_exponent T.
inline constexpr int lowest_plain_exponent = -32;
/// Fast precision promises fewer digits, so for it the same errors allow a smaller noise.
inline constexpr int lowest_fast_exponent = -40;
/// Below 2^this of the trace, the noise is lost in the rounding errors of Phi itself.
inline constexpr int lowest_stable_exponent = -88;

}  // namespace gprelm::detail
