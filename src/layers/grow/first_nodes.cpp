#include "layers/grow/first_nodes.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "data/encoding.hpp"
#include "features/ridge_group.hpp"
#include "layers/grow/tuning.hpp"
#include "posterior/evaluate.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {
namespace {

struct Attempt {
  HostMatrix nodes;
  double steepness;
  NoiseChoice fit;
};

class Pilot {
 public:
  Pilot(Job& job, const Sample& rows, const InputCovariance& covariance, Index count, bool apart,
        std::uint64_t seed)
      : job_(job),
        rows_(rows),
        covariance_(covariance),
        count_(count),
        outputs_{rows.y.rows, apart},
        seed_(seed),
        metric_(rows.x.rows) {}

  FirstNodes run() {
    for (const double steepness : tuning.pilot_steepnesses) attempt(steepness, 0);
    constexpr int rounds = tuning.metric_rounds;
    const auto singles =
        static_cast<Index>(tuning.single_input_fraction * static_cast<double>(count_));
    for (int round = 1; round <= rounds; ++round) {
      report_progress("learning directions", round - 1, rounds);
      learn_metric(round);
      const double steepness = std::exchange(best_, std::nullopt)->steepness;
      for (const Index single : {Index{0}, singles}) {
        if (single > 0 && round < rounds) continue;
        for (const double change : {1 / tuning.steepness_step, 1.0, tuning.steepness_step}) {
          attempt(steepness * change, single);
        }
      }
    }
    return {std::move(best_->nodes), metric_, best_->steepness, best_->fit.exponent};
  }

 private:
  /// Every attempt takes the same random numbers. The first `single` nodes see one input each.
  void attempt(double steepness, Index single) {
    Random random(seed_, Random::Purpose::first_nodes);
    HostMatrix nodes;
    nodes.values.reserve(static_cast<std::size_t>(count_ * (rows_.x.rows + 1)));
    for (Index node = 0; node < count_; ++node) {
      Vector direction = metric_.draw(random);
      double own = steepness * random.lognormal(tuning.steepness_scatter);
      const double sign = random.sign();
      if (node < single) {
        // An irrational offset keeps the quantiles off the boundaries between equal inputs.
        const double quantile =
            (static_cast<double>(node) + 0.3183099) / static_cast<double>(single);
        std::ranges::fill(direction, 0);
        direction[metric_.input_at(quantile)] = sign;
        own *= tuning.single_input_steepening;
      }
      append(nodes,
             covariance_.node(direction, own, column_of(rows_.x, random.below(rows_.size()))));
    }
    NoiseChoice fit = fit_sample(job_, rows_, outputs_, nodes, exponent_, false);
    exponent_ = fit.exponent;
    if (!best_ || fit.cost < best_->fit.cost - least_gain) {
      best_ = {std::move(nodes), steepness, std::move(fit)};
    }
  }

  void learn_metric(int round) {
    // A random mix of the outputs at each row has the same outer product, on average, as all do.
    Random random(seed_, Random::Purpose::first_nodes, static_cast<std::uint32_t>(round));
    HostMatrix mix(rows_.y.rows, rows_.size(), 1);
    const Vector weights = outputs_.weights(best_->fit.posterior);
    for (Index at = 0; at < mix.view().size() && mix.rows > 1; ++at) {
      mix.values[at] = random.normal() * std::sqrt(weights[at % mix.rows]);
    }
    metric_ = Metric(job_, gradients(job_, encoded_network(best_->nodes.view(), rows_.y.rows),
                                     best_->fit.posterior, rows_.x.table(), mix.table()));
  }

  Job& job_;
  const Sample& rows_;
  const InputCovariance& covariance_;
  Index count_;
  GrownOutputs outputs_;
  std::uint64_t seed_;
  Metric metric_;
  int exponent_ = tuning.pilot_exponent;
  std::optional<Attempt> best_;
};

/// Growth needs only to tell good nodes from bad, and its noise stays within the plain bound, where
/// 16 bits are about enough for any fit. So nothing is checked afterwards.
Gram rounded_sample(Job& job, const Network& network, const Sample& rows, int exponent) {
  Rounding rounding = measure_rounding(job, network, rows.rows());
  const double weight = rows.total_weight();
  const auto count = static_cast<double>(rows.size());
  const RoundingBound bound{count, count, count, weight, network.nodes()};
  rounding.bits =
      bound.choose_bits(rounding, std::ldexp(weight, exponent), 12).value_or(bit_choices.back());
  WholeTable source(rows.rows());
  return rounded_gram(job, network, rounding, source, rows.size());
}

}  // namespace

Network encoded_network(ConstMatrix nodes, Index outputs) {
  const Index inputs = nodes.rows - 1;
  return {inputs,
          identity_terms(inputs),
          {ridge_layer({nodes, nullptr}, RidgeGroup::Features::correlation)},
          identity_terms(outputs)};
}

Vector GrownOutputs::weights(const Posterior& posterior) const {
  Vector result(static_cast<std::size_t>(count), 1);
  if (!apart) return result;
  // Powers of 2, on which all devices agree. A constant target has no misfit, and no errors to
  // weigh.
  const auto misfit = std::span(posterior.misfit).first(result.size());
  const double most = std::ranges::max(misfit);
  for (Index output = 0; output < count; ++output) {
    if (misfit[output] > 0)
      result[output] = std::ldexp(1.0, std::ilogb(1.4142 * most / misfit[output]));
  }
  return result;
}

NoiseChoice fit_sample(Job& job, const Sample& rows, GrownOutputs outputs, const HostMatrix& nodes,
                       int exponent, bool fast) {
  const Network network = encoded_network(nodes.view(), rows.y.rows);
  WholeTable source(rows.rows());
  const PlainSystem system =
      fast ? PlainSystem(job, network, rounded_sample(job, network, rows, exponent))
           : PlainSystem(job, network, source, rows.size());
  return walk_noise({rows.total_weight(), rows.total_observations(), outputs.count,
                     lowest_plain_exponent, outputs.apart},
                    exponent, system.solver());
}

FirstNodes first_nodes(Job& job, const Sample& rows, const InputCovariance& covariance, Index count,
                       bool apart, std::uint64_t seed) {
  const Sample pilot_rows = rows.first(tuning.pilot_rows);
  return Pilot(job, pilot_rows, covariance, count, apart, seed).run();
}

}  // namespace gprelm::detail
