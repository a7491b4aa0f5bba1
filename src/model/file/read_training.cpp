#include "model/file/read_training.hpp"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "features/kernel_group.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {
namespace {

class TrainingReader {
 public:
  TrainingReader(const stored::Description& description, CheckedTensors& tensors,
                 const Predictor& predictor)
      : description_(description), tensors_(tensors), predictor_(predictor) {}

  TrainingState read(const stored::Training& source, Recipe recipe) {
    const stored::Fit& fit = description_.fit;
    recipe.sigma_for_each_target = description_.target_noise.has_value();
    if (const std::string keys = "training.shaping_keys"; tensors_.has(keys)) {
      recipe.shaping_keys = tensors_.take_list(keys, Tensors::any);
      require_consistent(std::ranges::is_sorted(recipe.shaping_keys), keys);
    }
    // GCC 12 destroys the parts of a nested initialiser twice if a later one throws.
    KeptRows kept = read_kept_rows(source);
    GramFactor gram_factor = predictor_.has_kernel() ? GramFactor{} : read_gram_factor(source);
    TrainingState training{std::move(recipe),
                           {static_cast<double>(fit.rows), predictor_.calibration.mean_weight,
                            predictor_.observations, source.had_gaps, std::move(kept)},
                           std::move(gram_factor),
                           source.stable,
                           source.largest_eigenvalue};
    if (description_.structure) read_structure(*description_.structure, training);
    if (description_.stream) read_stream(*description_.stream, training);
    require_consistent(!has_process(predictor_.network) || training.rows.all_kept() ||
                           kernel_group(predictor_.network)->size() ==
                               kernel_group(predictor_.network)->prior().standing_nodes,
                       "group of kernel nodes");
    if (description_.rounding) training.gram_factor.rounded = read_rounding(*description_.rounding);
    return training;
  }

 private:
  /// Common rows have counts that need not be whole.
  Sample read_sample(const std::string& prefix, bool whole_counts = true) {
    Sample rows;
    rows.x = tensors_.take_inputs(prefix + "x", predictor_);
    rows.y = tensors_.take_rows(prefix + "y", rules_of(predictor_.schema.targets, {}), rows.size());
    rows.counts = whole_counts ? tensors_.take_counts(prefix + "counts", rows.size())
                               : tensors_.take_weights(prefix + "counts", rows.size());
    rows.weights = tensors_.take_weights(prefix + "weights", rows.size());
    require_consistent(std::ranges::max(rows.counts) <= most_rows, prefix + "counts");
    const auto take = [&](const std::string& name, const Rule& rule, std::vector<double>& list) {
      if (!tensors_.has(name)) return;
      list = host_copy(tensors_.take_unchecked(name, rows.size(), 1)).values;
      for (const double value : list) require_consistent(rule.allows(value), name);
    };
    take(prefix + "groups", {.may_be_missing = true}, rows.groups);
    take(prefix + "times", {.may_be_missing = true}, rows.times);
    take(prefix + "retention", {DBL_MIN, 1}, rows.retention);
    return rows;
  }

  KeptRows read_kept_rows(const stored::Training& source) {
    KeptRows kept;
    kept.rows = read_sample("training.kept.");
    kept.rows.most_copies = source.most_copies;
    kept.priorities = tensors_.take_list("training.kept.priorities", Tensors::any);
    kept.calibration_rows = std::ssize(kept.priorities);
    // Forgetting thins the kept rows by chance, so they may then be more than the rows count as.
    require_consistent((description_.stream ||
                        kept.rows.total_count() <= static_cast<double>(description_.fit.rows)) &&
                           kept.calibration_rows <= kept.rows.size() && source.most_copies >= 1,
                       "count of rows");
    kept.priority_limit = source.priority_limit;
    require_consistent(
        kept.priority_limit <= 1 && std::ranges::max(kept.priorities) <= kept.priority_limit,
        "training.kept.priorities");
    kept.range = tensors_.take_matrix("training.range", 2, predictor_.inputs());
    if (tensors_.has("training.common.x")) kept.common = read_sample("training.common.", false);
    return kept;
  }

  void read_structure(const stored::Structure& source, TrainingState& training) {
    require_consistent((source.groups || source.times) && source.time_block >= 0 &&
                           Rule{1, 1e12}.allows(source.leverage_ratio),
                       "groups and times");
    training.recipe.structure = {source.groups, source.times, source.time_block};
    Forecasts& forecasts = training.rows.forecasts;
    forecasts.rows = read_sample("training.forecasts.");
    forecasts.outputs = tensors_.take_matrix("training.forecasts.outputs", predictor_.outputs(),
                                             forecasts.rows.size());
    forecasts.leverage_ratio = source.leverage_ratio;
  }

  static void read_stream(const stored::Stream& source, TrainingState& training) {
    require_consistent(Rule{1, most_rows}.allows(source.rows) && source.mean_weight > 0 &&
                           source.stale_rows >= 0 && source.stale_rows <= most_rows &&
                           Rule{DBL_MIN, 1}.allows(source.stale_retention),
                       "stream");
    training.rows.count = source.rows;
    training.rows.mean_weight = source.mean_weight;
    training.staleness = {source.stale_rows, source.stale_retention};
  }

  Rounded read_rounding(const stored::Rounding& source) {
    const Network& network = predictor_.network;
    // The logistic likelihood rounds only for its curvature, which has no outputs.
    const bool logistic = predictor_.posterior.logistic;
    const Index features = logistic ? network.width() : rounded_features(network);
    const Rounding rounding{
        tensors_.take_matrix("rounding.spans", 2, features + (logistic ? 0 : network.outputs())),
        source.weight, source.float32_variance, source.bits,
        logistic || rounds_from_float64(network)};
    require_consistent(predictor_.posterior.form == Posterior::Form::primal &&
                           predictor_.has_variance() && (source.mixed || !logistic) &&
                           !has_centres(network) && source.ridge > 0 && rounding.usable(features),
                       "rounding");
    return {std::make_shared<Rounding>(rounding), source.ridge, source.mixed};
  }

  GramFactor read_gram_factor(const stored::Training& source) {
    const Posterior& posterior = predictor_.posterior;
    require_consistent(
        std::ssize(source.target_squares) == predictor_.outputs() && source.plain_trace >= 0,
        "Gram factor");
    GramFactor result{.target_squares = source.target_squares, .plain_trace = source.plain_trace};
    if (posterior.form == Posterior::Form::primal) {
      result.factor = posterior.factor;
      result.ridge = posterior.noise;
    } else {
      result.factor =
          tensors_.take("training.factor", posterior.factor.cols, posterior.factor.rows);
    }
    result.projected =
        tensors_.take("training.projected", result.factor.cols, predictor_.outputs());
    return result;
  }

  const stored::Description& description_;
  CheckedTensors& tensors_;
  const Predictor& predictor_;
};

}  // namespace

TrainingState read_training(const stored::Description& description, CheckedTensors& tensors,
                            const Predictor& predictor, Recipe recipe) {
  return TrainingReader(description, tensors, predictor)
      .read(description.training.value(), std::move(recipe));
}

}  // namespace gprelm::detail
