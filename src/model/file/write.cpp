#include "model/file/write.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/atomic_file.hpp"
#include "base/method.hpp"
#include "model/file/tensor_file.hpp"
#include "model/model.hpp"
#include "posterior/rounding.hpp"

namespace gprelm {
namespace detail {
namespace {

std::vector<stored::Column> store_columns(const std::vector<Column>& columns) {
  std::vector<stored::Column> result;
  result.reserve(columns.size());
  for (const Column& c : columns) {
    result.push_back({c.name, c.categories, c.offset, c.scale, c.fill, c.missing});
  }
  return result;
}

class ModelWriter {
 public:
  ModelWriter(const Model& model, bool with_training) {
    const Predictor& predictor = predictor_of(model);
    add_schema(predictor.schema);
    description_.impute = predictor.impute;
    description_.likelihood = likelihood_name(predictor.posterior);
    features_.insert(std::string(stored::likelihood_feature) + description_.likelihood);
    if (!predictor.network.effects.empty()) features_.emplace(stored::effects_feature);
    tensors_.put_all("effects.", predictor.network.effects.store());
    add_terms(predictor.network.inputs);
    add_layers(predictor.network.layers);
    add_posterior(predictor);
    add_calibration(predictor.calibration);
    add_fit(model.info());
    if (predictor.transform != Transform::none) {
      description_.transform = name_of(predictor.transform);
      features_.insert(std::string(stored::transform_feature) + *description_.transform);
    }
    tensors_.put("reference_rows", viewed(predictor.reference_rows));
    if (const TrainingState* training = with_training ? find_training(model) : nullptr) {
      add_training(*training, predictor.posterior.form);
      add_structure(*training);
      add_stream(*training);
    }
    description_.required_features.assign(features_.begin(), features_.end());
  }

  StoredModel result() && { return {std::move(description_), std::move(tensors_)}; }

 private:
  void add_schema(const Schema& schema) {
    description_.schema = {store_columns(schema.inputs), store_columns(schema.targets)};
    std::vector<std::int64_t> dates;
    for (Index input = 0; input < std::ssize(schema.inputs); ++input) {
      if (schema.inputs[input].date) dates.push_back(input);
    }
    if (!dates.empty()) description_.dates = std::move(dates);
    if (!schema.metadata.empty()) description_.metadata = schema.metadata;
  }

  void add_terms(const std::vector<Term>& terms) {
    HostMatrix kinds(std::ssize(terms), 1);
    HostMatrix columns(std::ssize(terms), 1);
    HostMatrix values(3, std::ssize(terms));
    for (Index at = 0; const Term& term : terms) {
      kinds(at, 0) = static_cast<double>(std::ranges::find(stored::term_kinds, term.kind) -
                                         stored::term_kinds.begin());
      if (term.kind == Term::Kind::cycle) features_.emplace(stored::cycles_feature);
      columns(at, 0) = static_cast<double>(term.column);
      std::ranges::copy(std::array{term.offset, term.gain, term.fill}, &values(0, at++));
    }
    tensors_.put("terms.kind", shared_array(std::move(kinds)), Tensor::Type::uint8);
    tensors_.put("terms.column", shared_array(std::move(columns)), Tensor::Type::int32);
    tensors_.put("terms.values", shared_array(std::move(values)));
  }

  void add_layers(const std::vector<HiddenLayer>& layers) {
    for (const std::vector<StoredGroup>& layer : store_layers(layers)) {
      std::vector<stored::Group> groups;
      for (const StoredGroup& group : layer) {
        tensors_.put_all(stored::group_prefix(description_.layers.size(), groups.size()),
                         group.tensors);
        groups.push_back({group.kind, group.settings});
        features_.insert(std::string(stored::node_feature) + group.kind);
      }
      description_.layers.push_back(std::move(groups));
    }
  }

  void add_posterior(const Predictor& predictor) {
    const Posterior& posterior = predictor.posterior;
    description_.posteriors = {
        {std::string(stored::form_names[static_cast<std::size_t>(posterior.form)]), predictor.sigma,
         posterior.noise, predictor.observations, posterior.misfit}};
    tensors_.put("posterior.0.coefficients", posterior.coefficients);
    if (posterior.form == Posterior::Form::primal) {
      tensors_.put_triangle(stored::factor_name(0), posterior.factor);
    } else {
      tensors_.put(stored::factor_name(0), posterior.factor);
    }
    add_target_noise(posterior);
    if (!predictor.has_kernel()) return;
    const Kernel& kernel = posterior.kernel;
    description_.kernel = {kernel.degree, kernel.gain, kernel.limit, predictor.kernel_rows.scale,
                           posterior.relative_jitter};
    tensors_.put("kernel.x", viewed(predictor.kernel_rows.x));
    tensors_.put("kernel.weights", viewed(predictor.kernel_rows.weights));
  }

  void add_target_noise(const Posterior& posterior) {
    if (posterior.noisier.empty()) return;
    features_.emplace(stored::target_noise_feature);
    stored::TargetNoise& own =
        description_.target_noise.emplace(stored::TargetNoise{{}, posterior.noise_numbers});
    for (const Posterior::Noisier& each : posterior.noisier) {
      own.noises.push_back(each.noise);
      tensors_.put_triangle(stored::factor_name(own.noises.size()), each.factor);
    }
  }

  void add_calibration(const Calibration& calibration) {
    description_.calibration = {calibration.mean_weight, calibration.leverage_limit,
                                calibration.inverse_temperature};
    tensors_.put("calibration.influence", viewed(calibration.influence), Tensor::Type::int64);
    tensors_.put("calibration.novelty_bounds", viewed(calibration.novelty_bounds));
    tensors_.put("calibration.noise_model", calibration.noise_model);
    tensors_.put("calibration.noise_range", viewed(calibration.noise_range));
    tensors_.put("calibration.normalized_residuals", viewed(calibration.normalized_residuals));
    if (calibration.least_leverage == 0) return;
    description_.least_leverage = calibration.least_leverage;
    features_.emplace(stored::least_leverage_feature);
  }

  void add_fit(const Info& info) {
    description_.fit = {
        info.method,          info.layer,      info.seed,           info.rows,
        info.route,           info.bits,       info.rounding_ridge, info.device,
        info.jitter,          info.lambda2,    info.condition,      info.log_marginal_likelihood,
        info.estimated_error, info.importance, info.warnings};
    if (info.held_out_by != Structure{}.name()) description_.held_out_by = info.held_out_by;
  }

  void add_sample(const std::string& prefix, const Sample& rows,
                  Tensor::Type counts = Tensor::Type::int64) {
    tensors_.put(prefix + "x", viewed(rows.x));
    tensors_.put(prefix + "y", viewed(rows.y));
    tensors_.put(prefix + "counts", viewed(rows.counts), counts);
    tensors_.put(prefix + "weights", viewed(rows.weights));
    tensors_.put(prefix + "groups", viewed(rows.groups));
    tensors_.put(prefix + "times", viewed(rows.times));
    tensors_.put(prefix + "retention", viewed(rows.retention));
  }

  void add_structure(const TrainingState& training) {
    const Structure& structure = training.recipe.structure;
    if (!structure.any()) return;
    const Forecasts& forecasts = training.rows.forecasts;
    features_.emplace(stored::structure_feature);
    description_.structure = {structure.groups, structure.times, structure.time_block,
                              forecasts.leverage_ratio};
    add_sample("training.forecasts.", forecasts.rows);
    tensors_.put("training.forecasts.outputs", viewed(forecasts.outputs));
  }

  void add_stream(const TrainingState& training) {
    const RowSummary& rows = training.rows;
    if (training.staleness.rows == 0 && rows.kept.rows.retention.empty() &&
        rows.count == std::round(rows.count))
      return;
    features_.emplace(stored::stream_feature);
    description_.stream = {rows.count, rows.mean_weight, training.staleness.rows,
                           training.staleness.retention};
  }

  void add_training(const TrainingState& training, Posterior::Form form) {
    if (training.recipe.sigma_for_each_target && !description_.target_noise)
      description_.target_noise.emplace();
    const KeptRows& kept = training.rows.kept;
    const GramFactor& gram_factor = training.gram_factor;
    description_.training = {
        training.recipe.automatic_sigma, training.stable,        training.rows.had_gaps,
        kept.rows.most_copies,           kept.priority_limit,    training.largest_eigenvalue,
        gram_factor.target_squares,      gram_factor.plain_trace};
    // In the primal form, the posterior's factor is the Gram factor too.
    if (form == Posterior::Form::dual) tensors_.put("training.factor", gram_factor.factor);
    tensors_.put("training.projected", gram_factor.projected);
    tensors_.put("training.shaping_keys", viewed(training.recipe.shaping_keys));
    tensors_.put("training.range", viewed(kept.range));
    add_sample("training.kept.", kept.rows);
    add_sample("training.common.", kept.common, Tensor::Type::float64);
    tensors_.put("training.kept.priorities", viewed(kept.priorities));
    if (const auto& rounding = gram_factor.rounded.coarsest) {
      description_.rounding = {rounding->bits, rounding->weight, rounding->float32_variance,
                               gram_factor.rounded.ridge, gram_factor.rounded.mixed};
      tensors_.put("rounding.spans", viewed(rounding->spans));
    }
  }

  stored::Description description_;
  std::set<std::string> features_;
  Tensors tensors_;
};

void write_stored(const StoredModel& model, const ByteSink& sink) {
  nlohmann::json text;
  stored::for_each_part(
      model.description, [&](const char* key, const auto& part) { text[key] = part; },
      [&](const char* key, const auto& part) {
        if (part) text[key] = *part;
      });
  write_tensor_file({.description = text.dump(), .tensors = model.tensors}, sink);
}

}  // namespace

StoredModel store_model(const Model& model, bool with_training) {
  return ModelWriter(model, with_training).result();
}

void save_stored(const StoredModel& model, const std::filesystem::path& path) {
  AtomicFile file(path);
  write_stored(model, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace detail

void Model::save(const std::filesystem::path& path) const {
  const detail::Call call;
  detail::save_stored(detail::store_model(*this, true), path);
}

std::string Model::to_bytes() const {
  const detail::Call call;
  std::string all;
  detail::write_stored(detail::store_model(*this, true),
                       [&](std::string_view bytes) { all += bytes; });
  return all;
}

}  // namespace gprelm
