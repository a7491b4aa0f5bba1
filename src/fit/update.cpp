// Updating and merging. Both join the Gram factors and the kept rows of some parts, and solve
// again.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "base/limits.hpp"
#include "features/kernel_group.hpp"
#include "fit/calibrate.hpp"
#include "fit/finish.hpp"
#include "fit/first_pass.hpp"
#include "fit/kept_rows.hpp"
#include "fit/likelihood.hpp"
#include "fit/likeness.hpp"
#include "fit/new_classes.hpp"
#include "fit/new_process_rows.hpp"
#include "fit/new_rows.hpp"
#include "fit/precision.hpp"
#include "fit/process_nodes.hpp"
#include "fit/settings.hpp"
#include "gprelm/gprelm.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm {
namespace detail {
namespace {

/// What some sets of rows come to, in host memory.
struct Totals {
  std::vector<GramFactor> gram_factors;
  /// For an exact process: the rows that wait for its nodes, and a network with its standing nodes,
  /// if a part had them already.
  std::vector<Sample> unsummed;
  std::optional<Network> summed_on;
  std::vector<KeptRows> kept;
  Index rows = 0;
  double weight = 0;
  bool had_gaps = false;
  bool stable = true;  ///< Whether every row took the stable route.

  void add(const RowSummary& summary, const std::vector<GramFactor>& factors, bool stably) {
    gram_factors.insert(gram_factors.end(), factors.begin(), factors.end());
    kept.push_back(summary.kept);
    rows += summary.count;
    weight += static_cast<double>(summary.count) * summary.mean_weight;
    had_gaps = had_gaps || summary.had_gaps;
    stable = stable && stably;
  }
  void add(const Network& network, const TrainingState& model) {
    if (has_process(network) && model.rows.all_kept()) {
      unsummed.push_back(model.rows.kept.rows);
      return add(model.rows, {}, true);
    }
    if (!summed_on) summed_on = network;
    add(model.rows, {model.gram_factor}, model.stable);
  }
};

/// Puts last the rows that shaped the layer, and returns the number of the others.
Index put_shaping_rows_last(const Recipe& recipe, Sample& sample) {
  const std::vector<double> keys = keys_of(sample, recipe.seed);
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto shaping = std::ranges::stable_partition(order, [&](Index row) {
    return !std::ranges::binary_search(recipe.shaping_keys, keys[row]);
  });
  sample = sample.take(order);
  return std::ssize(order) - std::ssize(shaping);
}

/// Gives `sums` the rows of `source`, which it reads once. Returns their survey.
template <class Sums>
Survey read_rows_into(Job& job, const Predictor& predictor, const Recipe& recipe, Source& source,
                      Sums& sums, Totals& totals) {
  SurveyPlan plan = survey_plan({.schema = predictor.schema,
                                 .layer = recipe.layer,
                                 .seed = recipe.seed,
                                 .impute = predictor.impute});
  plan.effect_rows = 0;  // The effects stay as they are.
  Surveyor surveyor(job, plan);

  const Index step = sums.step();
  source.rewind();
  while (const std::optional<Rows> chunk = source.next()) {
    const Index before = surveyor.so_far().all_rows;
    surveyor.add(*chunk, before == 0 ? "reading" : "");
    const Survey& so_far = surveyor.so_far();
    if (so_far.weights.count == 0) continue;
    for (Index first = 0; first < chunk->x.rows; first += step) {
      const Rows rows = slice(*chunk, first, std::min(step, chunk->x.rows - first));
      sums.add(rows, so_far.weights);
      job.report("fitting", before + first + rows.x.rows, 0);
    }
  }
  if (surveyor.so_far().weights.count == 0) return surveyor.so_far();

  Survey survey = surveyor.finish();
  const Index held_out = put_shaping_rows_last(recipe, survey.sample);
  totals.add(summarise_rows(survey, held_out, recipe.seed), sums.gram_factors(), sums.stable());
  return survey;
}

/// Adds the rows of `source` as a model would see them. `totals` is empty or has that model's own
/// rows. Returns the survey of the source's.
Survey read_rows(Job& job, const Predictor& predictor, const TrainingState& training,
                 Source& source, Precision precision, Totals& totals) {
  check_precision(precision);
  if (has_process(predictor.network)) {
    NewProcessRows sums(job, predictor, training, precision, totals.rows, totals.weight);
    Survey survey = read_rows_into(job, predictor, training.recipe, source, sums, totals);
    if (sums.held_back().size() > 0) totals.unsummed.push_back(sums.held_back());
    return survey;
  }
  if (!predictor.posterior.logistic) {
    NewRows sums(job, predictor, training, precision, totals.rows, totals.weight);
    return read_rows_into(job, predictor, training.recipe, source, sums, totals);
  }
  NewClassRows sums(job, predictor, training, precision);
  if (totals.rows > 0) sums.add_earlier(training);
  totals.gram_factors.clear();
  return read_rows_into(job, predictor, training.recipe, source, sums, totals);
}

RowSummary summarise_totals(Job& job, const Recipe& recipe, const Totals& totals) {
  KeptRows kept = merge(totals.kept, recipe.shaping_keys, recipe.seed);
  if (kept.calibration_rows == 0) {
    job.warn("all the rows kept helped to choose the layer, so the intervals may be too narrow");
    kept.calibration_rows = kept.rows.size();
    kept.priorities.assign(kept.rows.counts.size(), 0);
  }
  const auto rows = static_cast<double>(totals.rows);
  const double observations = rows * kept.rows.total_observations() / kept.rows.total_count();
  return {totals.rows, totals.weight / rows, observations, totals.had_gaps, std::move(kept)};
}

/// Joins in pairs, so that rounding errors grow with the logarithm of the number of parts.
GramFactor join_all(Job& job, std::span<const GramFactor> parts) {
  if (parts.size() == 1) return borrow(job.backend(), parts.front());
  job.report("merging", 0, 1);
  const std::size_t half = parts.size() / 2;
  return join(job.backend(), join_all(job, parts.first(half)), join_all(job, parts.subspan(half)));
}

/// The rows cannot be read again, so where their route was too coarse for them all it only warns.
Solution solve_totals(Job& job, const Predictor& like, const Totals& totals, const KeptRows& kept,
                      const Problem& problem) {
  const Network& network = like.network;
  require_primal_room(job, network.nodes(), std::ssize(network.inputs),
                      like.posterior.logistic ? 1 : network.outputs());
  const GramFactor gram_factor = join_all(job, totals.gram_factors);
  if (like.posterior.logistic) return logistic_solution(job, gram_factor, like.sigma);
  Solution solution = NoiseSolver(job, problem).solve(gram_factor);
  solution.stable = totals.stable;
  const double noise = solution.posterior.noise;
  if (gram_factor.rounded.coarsest) {
    const Sample left_out = rows_to_leave_out(like.schema, kept, like.has_variance());
    const RoundingBound bound = bound_of(problem, network, kept.rows);
    if (!rounding_is_harmless(job, network, bound, left_out, solution)) {
      warn_of_rounding(job, solution);
    }
  } else if (noise < std::ldexp(gram_factor.plain_trace, lowest_plain_exponent)) {
    job.warn(fmt::format(
        "together the plain fits have too many rows for sigma = {:.3g}, which leaves about "
        "{:.0f} digits; parts fitted like another model keep them all",
        solution.sigma, digits_left(gram_factor.plain_trace / noise)));
  }
  return solution;
}

/// Gives an exact process the nodes that suit all the rows, and sums those that have waited for
/// them.
void settle_process(Job& job, const RowSummary& rows, std::uint64_t seed, Network& network,
                    Totals& totals) {
  if (rows.all_kept()) {
    network = with_nodes_on(job, network, rows.kept.rows, seed);
    totals.gram_factors.clear();
    totals.unsummed = {rows.kept.rows};
    totals.stable = true;
  } else {
    network.layers = (totals.summed_on ? *totals.summed_on : with_standing_nodes(network)).layers;
  }
  for (const Sample& part : totals.unsummed) {
    job.run({3 * static_cast<double>(part.size()) * std::pow(network.width(), 2)}, [&] {
      require_primal_room(job, network);
      totals.gram_factors.push_back(on_host(
          job.backend(), with_rows(job, network, {}, part.rows(), moments_of(part.weights), true)));
    });
  }
}

/// A model of all the rows, with the schema and layer of `like`.
Model combine(Job& job, Predictor like, const Recipe& recipe, Totals totals, bool choose_sigma) {
  const Network& network = like.network;
  const RowSummary rows = summarise_totals(job, recipe, totals);
  if (has_process(network)) settle_process(job, rows, recipe.seed, like.network, totals);
  Problem problem{rows.count, totals.weight * network.row_trace(), rows.observations,
                  network.outputs()};
  problem.most_precise = recipe.sigma_for_each_target;
  problem.least_noise = least_noise_of(network, rows.mean_weight);
  if (!choose_sigma) {
    problem.sigma = like.sigma;
  } else if ((recipe.layer == Layer::grown && recipe.method == Method::correlation) ||
             has_centres(network)) {
    problem.exponent = std::ilogb(like.posterior.noise / problem.trace);
  }
  const double flops =
      std::pow(network.width(), 3) * static_cast<double>(4 * totals.gram_factors.size() + 16);
  std::optional<Model> model;
  job.run({flops}, [&] {
    model = finish_model(job, {recipe, like.schema, like.impute, network}, rows,
                         with_target_sigmas(job, recipe, problem,
                                            solve_totals(job, like, totals, rows.kept, problem)));
  });
  return model.value();
}

}  // namespace
}  // namespace detail

Model update(const Model& model, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const Predictor& predictor = predictor_of(model);
  const TrainingState& training = additive_state(model, "update");
  Job job(options.compute, options.progress);
  Totals totals;
  totals.add(predictor.network, training);
  const Survey added = read_rows(job, predictor, training, source, options.precision, totals);
  if (added.weights.count == 0) return model;
  return combine(job, predictor, training.recipe, std::move(totals),
                 training.recipe.automatic_sigma);
}

Model fit_like(const Model& like, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const Predictor& predictor = predictor_of(like);
  const TrainingState& training = additive_state(like, "like");
  Job job(options.compute, options.progress);
  Totals totals;
  require_rows(read_rows(job, predictor, training, source, options.precision, totals));
  return combine(job, predictor, training.recipe, std::move(totals), false);
}

Model merge(std::span<const Model> models, const UpdateOptions& options) {
  using namespace detail;
  if (models.empty()) fail(Code::data, "there are no models to merge");
  const Model& first = models.front();
  Job job(options.compute, options.progress);
  Totals totals;
  for (Index number = 1; const Model& model : models) {
    require_alike(first, model, number++);
    const TrainingState& training = additive_state(model, "merge");
    if (training.rows.count > most_rows - totals.rows) {
      fail(Code::data, "together the models have more than {} rows", most_rows);
    }
    totals.add(predictor_of(model).network, training);
  }
  const Recipe& recipe = training_of(first, "merge").recipe;
  return combine(job, predictor_of(first), recipe, std::move(totals), recipe.automatic_sigma);
}

Model update(const Model& model, const Rows& rows, const UpdateOptions& options) {
  detail::WholeTable source(rows);
  return update(model, source, options);
}

Model fit_like(const Model& like, const Rows& rows, const UpdateOptions& options) {
  detail::WholeTable source(rows);
  return fit_like(like, source, options);
}

}  // namespace gprelm
