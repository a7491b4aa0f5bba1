// Updating and merging. Both join the Gram factors and the kept rows of some parts, and solve
// again.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "base/limits.hpp"
#include "data/callers_rows.hpp"
#include "data/lookahead.hpp"
#include "features/kernel_group.hpp"
#include "fit/calibrate.hpp"
#include "fit/few_rows.hpp"
#include "fit/finish.hpp"
#include "fit/kept_rows.hpp"
#include "fit/likelihood.hpp"
#include "fit/likeness.hpp"
#include "fit/precision.hpp"
#include "fit/process_nodes.hpp"
#include "fit/rehearsal.hpp"
#include "fit/row_intake.hpp"
#include "fit/settings.hpp"
#include "fit/suitability.hpp"
#include "fit/totals.hpp"
#include "gprelm/gprelm.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm {
namespace detail {
namespace {

/// Joins in pairs, so that rounding errors grow with the logarithm of the number of parts.
GramFactor join_all(Job& job, std::span<const GramFactor> parts) {
  if (parts.size() == 1) return borrow(job.backend(), parts.front());
  report_progress("merging", 0, 1);
  const std::size_t half = parts.size() / 2;
  return join(job.backend(), join_all(job, parts.first(half)), join_all(job, parts.subspan(half)));
}

/// How much of its models a merge holds before it joins them.
Index most_bytes_apart(const Compute& compute) {
  constexpr Index most = Index{64} << 20;
  return compute.memory > 0 ? std::min(most, compute.memory / 4) : most;
}

/// Makes one part of all those so far.
void join_parts(Job& job, const Network& network, const Recipe& recipe, Totals& totals) {
  const auto parts = static_cast<double>(totals.gram_factors.size());
  job.run({4 * parts * std::pow(network.width(), 3)}, [&] {
    totals.gram_factors = {on_host(job.backend(), join_all(job, totals.gram_factors))};
  });
  totals.kept = {merge(totals.kept, recipe.shaping_keys, recipe.seed)};
  totals.forecasts = {join(totals.forecasts)};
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
  bool only_shaping_rows = false;
  const RowSummary rows = totals.summary(recipe, only_shaping_rows);
  if (only_shaping_rows && !recipe.structure.any()) {
    job.warn("all the rows kept helped to choose the layer, so the intervals may be too narrow");
  }
  for (std::size_t at = 0; at < totals.missing.size(); ++at)
    like.schema.inputs[at].missing = totals.missing[at];
  if (has_process(network)) settle_process(job, rows, recipe.seed, like.network, totals);
  Problem problem{std::llround(rows.count), totals.weight * network.row_trace(), rows.observations,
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
    model = finish_model(job, {recipe, like.schema, like.impute, network, like.transform}, rows,
                         with_target_sigmas(job, recipe, problem,
                                            solve_totals(job, like, totals, rows.kept, problem)),
                         Advice::withheld);
  });
  return model.value();
}

/// `model` with any more warnings that the job has by now.
Model with_warnings(const Job& job, const Model& model) {
  if (job.warnings() == model.info().warnings) return model;
  Info info = model.info();
  info.warnings = job.warnings();
  return make_model(predictor_of(model), *find_training(model), std::move(info));
}

/// Rounding so few rows saves no time, and without it they give the same model at once as one by
/// one.
Index most_unrounded_rows(const Predictor& model) {
  return std::clamp<Index>((Index{1} << 22) / (model.inputs() + model.outputs()), few_rows, 2048);
}

UpdateOptions for_these(const Lookahead& rows, UpdateOptions options) {
  if (options.precision == Precision::automatic && rows.whole())
    options.precision = Precision::float64;
  return options;
}

void check_structure(const Structure& structure, const Rows& rows) {
  const bool groups = rows.groups.data != nullptr && !structure.groups;
  if (groups || (rows.times.data != nullptr && !structure.times)) {
    fail(Code::data,
         "these rows have {0}, but the model was fitted without; leave them out, or fit all the "
         "rows with their {0}",
         groups ? "groups" : "times");
  }
}

void check_update(const UpdateOptions& options, bool may_forget) {
  check_precision(options.precision);
  if (!(options.forget >= 1e-12 && options.forget <= 1)) {
    fail(Code::option, "forget is {}; use 1e-12 to 1, such as 0.9", options.forget);
  }
  if (options.forget < 1 && !may_forget) fail(Code::option, "forget applies only to update");
}

}  // namespace
}  // namespace detail

Model update(const Model& model, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const Call call(options.progress);
  check_update(options, true);
  const Predictor& predictor = predictor_of(model);
  const RecentRows recent = takes_rows(model) ? recent_rows_of(model) : RecentRows{};
  if (recent.rows.size() == 0) additive_state(model, "update");
  Job job(options.compute);
  CallersSource given(source);
  Lookahead rows(job, given, predictor.schema, most_unrounded_rows(predictor));
  check_structure(recent.earlier->recipe.structure, rows.front());
  if (const std::optional<Rows> few = rows.whole()) {
    if (std::optional<Model> quick = add_few_rows(job, model, recent, *few, options.forget))
      return *quick;
  }

  const TrainingState& training = training_of(model, "update");
  Totals totals;
  totals.add(predictor, training, options.forget);
  Survey added = read_new_rows(job, predictor, training, rows, for_these(rows, options), totals);
  if (added.weights.count == 0) return job.warnings().empty() ? model : with_warnings(job, model);
  const Model updated =
      combine(job, predictor, training.recipe, std::move(totals), training.recipe.automatic_sigma);
  added.sample.append(recent.rows);
  warn_if_unsuited(job, model, updated, added.sample);
  return with_warnings(job, updated);
}

Model fit_like(const Model& like, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const Call call(options.progress);
  check_update(options, false);
  const Predictor& predictor = predictor_of(like);
  const TrainingState& training = additive_state(like, "like");
  Job job(options.compute);
  CallersSource given(source);
  Lookahead rows(job, given, predictor.schema, most_unrounded_rows(predictor));
  check_structure(training.recipe.structure, rows.front());
  Totals totals;
  const Survey own =
      read_new_rows(job, predictor, training, rows, for_these(rows, options), totals);
  require_rows(own);
  // Rows that `like` has seen the like of give no forecasts, and then its own must serve.
  if (totals.forecasts.front().rows.size() == 0) totals.forecasts = {training.rows.forecasts};
  const Model part = combine(job, predictor, training.recipe, std::move(totals), false);
  warn_if_unsuited(job, like, part, own.sample);
  return with_warnings(job, part);
}

Model merge(Index count, const std::function<Model(Index)>& model, const UpdateOptions& options) {
  using namespace detail;
  const Call call(options.progress);
  if (count < 1) fail(Code::data, "there are no models to merge");
  if (options.forget != 1) check_update(options, false);
  const auto load = [&](Index number) { return Call::outside([&] { return model(number); }); };
  const Model first = load(0);
  const Recipe& recipe = additive_state(first, "merge").recipe;
  Job job(options.compute);
  Totals totals;
  for (Index number = 0; number < count; ++number) {
    report_progress("merging", number, count);
    if (totals.gram_factors.size() > 1 && totals.bytes() > most_bytes_apart(options.compute))
      join_parts(job, predictor_of(first).network, recipe, totals);
    const Model part = number == 0 ? first : load(number);
    require_alike(first, part, number + 1);
    const TrainingState& training = additive_state(part, "merge");
    if (training.rows.count > static_cast<double>(most_rows) - totals.rows) {
      fail(Code::data, "together the models have more than {} rows", most_rows);
    }
    totals.add(predictor_of(part), training);
  }
  return combine(job, predictor_of(first), recipe, std::move(totals), recipe.automatic_sigma);
}

Model merge(std::span<const Model> models, const UpdateOptions& options) {
  return merge(
      std::ssize(models), [&](Index number) { return models[number]; }, options);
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
