// Updating and merging. Both join the roots and the kept rows of some parts, and solve again.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "fit/calibrate.hpp"
#include "fit/draft.hpp"
#include "fit/likeness.hpp"
#include "fit/new_rows.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "gprelm/gprelm.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm {
namespace detail {
namespace {

/// What some rows come to, in host memory.
struct Totals {
  std::vector<GramFactor> sqrt_weights;
  std::vector<KeptRows> kept;
  Index rows = 0;
  double weight = 0;
  bool filled = false;
  bool stable = true;  ///< Whether every row took the stable route.

  void add(const ModelData& model) {
    sqrt_weights.push_back(model.posterior.gram_factor);
    kept.push_back(model.calibration);
    filled = filled || model.filled;
    stable = stable && model.info.route == "stable";
    rows += model.info.rows;
    weight += static_cast<double>(model.info.rows) * model.calibration.mean_weight;
  }
};

/// Puts last the rows that shaped the model's layer, and returns the number of the others.
Index honest_first(const ModelData& model, Sample& sample) {
  const std::vector<double> keys = keys_of(sample, model.info.seed);
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto shaping = std::ranges::stable_partition(
      order, [&](Index row) { return !std::ranges::binary_search(model.shaping_keys, keys[row]); });
  sample = sample.take(order);
  return std::ssize(order) - std::ssize(shaping);
}

/// Adds the rows of `source`, which it reads once. Returns their survey.
Survey read_rows(Job& job, const ModelData& model, Source& source, Precision precision,
                 Totals& parts) {
  check_precision(precision);
  const FitOptions options{.schema = model.schema,
                           .layer = model.layer(),
                           .seed = model.info.seed,
                           .impute = model.impute};
  Surveyor surveyor(job, options);
  NewRows sums(job, model, precision, parts.rows, parts.weight);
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
  const Index honest = honest_first(model, survey.sample);
  for (GramFactor& gram_factor : sums.sqrt_weights())
    parts.sqrt_weights.push_back(std::move(gram_factor));
  parts.stable = parts.stable && sums.stable();
  parts.kept.push_back(keep_rows(survey, honest, model.info.seed));
  parts.rows += static_cast<Index>(survey.weights.count);
  parts.weight += survey.total_weight();
  parts.filled = parts.filled || survey.has_gaps();
  return survey;
}

/// Joins in pairs, so that rounding errors grow with the logarithm of the number of parts.
GramFactor join_all(Job& job, std::span<const GramFactor> sqrt_weights) {
  if (sqrt_weights.size() == 1) return borrow(job.backend(), sqrt_weights.front());
  job.report("merging", 0, 1);
  const std::size_t half = sqrt_weights.size() / 2;
  return join(job.backend(), join_all(job, sqrt_weights.first(half)),
              join_all(job, sqrt_weights.subspan(half)));
}

/// A model of the parts' rows, with the schema and layer of `like`.
Model combine(Job& job, const ModelData& like, const Totals& parts, bool choose_sigma) {
  ModelData model = like;
  model.info.rows = parts.rows;
  model.filled = parts.filled;
  model.calibration = {merge(parts.kept, like.shaping_keys, like.info.seed)};
  if (Calibration& kept = model.calibration; kept.honest == 0) {
    job.warn("all the rows kept helped to choose the layer, so the intervals may be too narrow");
    kept.honest = kept.rows.size();
    kept.places.assign(kept.rows.counts.size(), 0);
  }
  model.calibration.mean_weight = parts.weight / static_cast<double>(parts.rows);
  const Sample& sample = model.calibration.rows;
  model.observations =
      static_cast<double>(parts.rows) * sample.total_observations() / sample.total_count();

  const Network network = model.network();
  Problem problem{parts.rows, parts.weight * network.row_trace(), model.observations,
                  network.outputs()};
  if (!choose_sigma) {
    problem.sigma = like.info.sigma;
  } else if (like.layer() == Layer::grown && network.correlates()) {
    problem.exponent = std::ilogb(like.posterior.noise / problem.trace);
  }
  const double flops =
      std::pow(network.width(), 3) * static_cast<double>(4 * parts.sqrt_weights.size() + 16);
  job.run({flops}, [&] {
    require_primal_room(job, network);
    const GramFactor gram_factor = join_all(job, parts.sqrt_weights);
    Solution solution = solve(job, gram_factor, problem);
    solution.stable = parts.stable;
    if (gram_factor.rounded.coarsest) {
      const RoundingBound bound = bound_of(problem, network, sample);
      if (!rounding_is_harmless(job, network, bound, rows_to_leave_out(model), solution)) {
        warn_of_rounding(job, solution);
      }
    } else if (solution.posterior.noise <
               std::ldexp(gram_factor.plain_trace, lowest_plain_exponent)) {
      job.warn(fmt::format(
          "together the plain fits have too many rows for sigma = {:.3g}, which leaves about "
          "{:.0f} digits; parts fitted like another model keep them all",
          solution.sigma, digits_left(gram_factor.plain_trace / solution.posterior.noise)));
    }
    finish_model(job, solution, model);
  });
  return ModelData::wrap(std::move(model));
}

}  // namespace
}  // namespace detail

Model update(const Model& model, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const ModelData& data = ModelData::of(model);
  require_additive(data, "update");
  Job job(options.compute, options.progress);
  Totals parts;
  parts.add(data);
  if (read_rows(job, data, source, options.precision, parts).weights.count == 0) return model;
  return combine(job, data, parts, data.automatic_sigma);
}

Model fit_like(const Model& like, Source& source, const UpdateOptions& options) {
  using namespace detail;
  const ModelData& data = ModelData::of(like);
  require_additive(data, "like");
  Job job(options.compute, options.progress);
  Totals parts;
  require_rows(read_rows(job, data, source, options.precision, parts));
  return combine(job, data, parts, false);
}

Model merge(std::span<const Model> models, const UpdateOptions& options) {
  using namespace detail;
  if (models.empty()) fail(Code::data, "there are no models to merge");
  const ModelData& first = ModelData::of(models.front());
  Job job(options.compute, options.progress);
  Totals parts;
  for (const Model& model : models) {
    const ModelData& data = ModelData::of(model);
    require_alike(first, data, std::ssize(parts.sqrt_weights) + 1);
    require_additive(data, "merge");
    if (data.info.rows > most_rows - parts.rows) {
      fail(Code::data, "together the models have more than {} rows", most_rows);
    }
    parts.add(data);
  }
  return combine(job, first, parts, first.automatic_sigma);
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
