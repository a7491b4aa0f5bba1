// From a file to a model. A right checksum shows only that nothing changed by accident, so whatever
// the library relies on is checked here too.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <sstream>
#include <system_error>

#include "base/fail.hpp"
#include "base/limits.hpp"
#include "base/method.hpp"
#include "data/checks.hpp"
#include "data/encoding.hpp"
#include "features/kernel_group.hpp"
#include "features/node_kinds.hpp"
#include "features/ridge_group.hpp"
#include "model/file/packing.hpp"
#include "model/file/read_training.hpp"
#include "model/file/tensor_file.hpp"
#include "model/file/upgrade_1.hpp"
#include "model/model.hpp"

namespace gprelm {
namespace detail {
namespace {

using nlohmann::json;

bool knows_feature(std::string_view feature) {
  if (feature.starts_with(stored::likelihood_feature)) {
    return std::ranges::count(stored::likelihood_names,
                              feature.substr(stored::likelihood_feature.size())) > 0;
  }
  if (feature.starts_with(stored::node_feature))
    return is_node_kind(feature.substr(stored::node_feature.size()));
  if (feature.starts_with(stored::transform_feature))
    return std::ranges::count(transform_names, feature.substr(stored::transform_feature.size())) >
           0;
  constexpr std::array others{stored::effects_feature,        stored::target_noise_feature,
                              stored::least_leverage_feature, stored::structure_feature,
                              stored::stream_feature,         stored::packed_feature,
                              stored::cycles_feature};
  return std::ranges::count(others, feature) > 0;
}

stored::Description description_of(TensorFile& file) {
  const json text = json::parse(file.description);
  if (file.version == 1) return upgrade_format_1(text, file.tensors);
  // This comes first, because an unknown feature may change what the other parts look like.
  for (const std::string& feature : text.at("required_features").get<std::vector<std::string>>()) {
    if (knows_feature(feature)) continue;
    fail(Code::file, "it needs the feature {:?}, which this gprelm lacks; upgrade", feature);
  }
  stored::Description description;
  stored::for_each_part(
      description, [&](const char* key, auto& part) { text.at(key).get_to(part); },
      [&](const char* key, auto& part) {
        if (text.contains(key)) text.at(key).get_to(part.emplace());
      });
  return description;
}

/// `names` are in the order of the enumerators.
template <class Enum>
Enum enumerator(std::span<const std::string_view> names, std::string_view name,
                std::string_view part) {
  const auto found = std::ranges::find(names, name);
  require_consistent(found != names.end(), part);
  return static_cast<Enum>(found - names.begin());
}

std::vector<Column> restore_columns(const std::vector<stored::Column>& columns) {
  std::vector<Column> result;
  result.reserve(columns.size());
  for (const stored::Column& c : columns) {
    result.push_back({c.name, c.categories, c.offset, c.scale, c.fill, c.missing});
  }
  return result;
}

class ModelReader {
 public:
  explicit ModelReader(TensorFile file)
      : description_(description_of(file)), tensors_{std::move(file.tensors)} {}

  Model read() && {
    if (std::ranges::count(description_.required_features, stored::packed_feature) > 0)
      unpack(description_, tensors_);
    read_schema();
    read_network();
    read_posterior();
    read_calibration();
    Info info = read_info();
    std::optional<TrainingState> training;
    if (description_.training) {
      training = read_training(
          description_, tensors_, predictor_,
          {method(), layer(), description_.fit.seed, description_.training->automatic_sigma});
    }
    return make_model(std::move(predictor_), std::move(training), std::move(info));
  }

 private:
  void read_schema() {
    Schema& schema = predictor_.schema;
    schema = {restore_columns(description_.schema.inputs),
              restore_columns(description_.schema.targets)};
    const auto is_number = [](const Column& column) { return column.categories.empty(); };
    require_consistent(!schema.inputs.empty() && !schema.targets.empty() &&
                           (schema.classifies() || std::ranges::all_of(schema.targets, is_number)),
                       "schema");
    for (const Index input : description_.dates.value_or(std::vector<std::int64_t>())) {
      require_consistent(
          input >= 0 && input < std::ssize(schema.inputs) && is_number(schema.inputs[input]),
          "list of dates");
      schema.inputs[input].date = true;
    }
    if (description_.metadata) schema.metadata = *description_.metadata;
    predictor_.impute = description_.impute;
    predictor_.transform = enumerator<Transform>(
        transform_names, description_.transform.value_or("none"), "transform");
    require_consistent(predictor_.transform == Transform::none || !schema.classifies(),
                       "transform");
    if (tensors_.has("reference_rows"))
      predictor_.reference_rows = tensors_.take_inputs("reference_rows", predictor_);
  }

  std::vector<Term> read_terms() {
    const std::vector<double> kinds = tensors_.take_list("terms.kind", Tensors::any);
    const std::vector<double> columns = tensors_.take_list("terms.column", std::ssize(kinds));
    const ConstArray values = tensors_.take("terms.values", 3, std::ssize(kinds));
    std::vector<Term> terms;
    for (Index at = 0; at < values.cols; ++at) {
      require_consistent(is_whole_in(kinds[at], 0, std::ssize(stored::term_kinds) - 1),
                         "terms.kind");
      require_consistent(is_whole_in(columns[at], 0, std::ssize(predictor_.schema.inputs) - 1),
                         "terms.column");
      terms.push_back({stored::term_kinds[static_cast<std::size_t>(kinds[at])],
                       static_cast<Index>(columns[at]), values(0, at), values(1, at),
                       values(2, at)});
      require_consistent(
          terms.back().kind != Term::Kind::category || Rule{0, 1}.allows(values(2, at)),
          "terms.values");
    }
    return terms;
  }

  void read_network() {
    StoredLayers layers;
    for (const std::vector<stored::Group>& layer : description_.layers) {
      std::vector<StoredGroup> groups;
      groups.reserve(layer.size());
      for (const stored::Group& group : layer) {
        groups.push_back({group.kind, group.settings,
                          tensors_.take_all(stored::group_prefix(layers.size(), groups.size()))});
      }
      layers.push_back(std::move(groups));
    }
    Network& network = predictor_.network;
    network = {std::ssize(predictor_.schema.inputs), read_terms()};
    network.layers = restore_layers(std::move(layers), std::ssize(network.inputs));
    require_consistent(!has_process(network) || kernel_group(network)->prior().standing_nodes > 0,
                       "group of kernel nodes");
    network.targets = target_terms(predictor_.schema);
    network.effects =
        Effects::restore(tensors_.take_all("effects."), network.inputs, network.columns);
  }

  void read_kernel(const stored::Kernel& kernel) {
    require_consistent(kernel.degree >= 0 && kernel.degree <= most_degree && kernel.gain > 0 &&
                           kernel.limit > 0 &&
                           (kernel.degree > 0 || kernel.limit <= Kernel{}.limit) &&
                           kernel.scale > 0 && kernel.relative_jitter >= 0,
                       "kernel");
    predictor_.posterior.kernel = {kernel.degree, kernel.gain, kernel.limit};
    predictor_.posterior.relative_jitter = kernel.relative_jitter;
    KernelRows& rows = predictor_.kernel_rows;
    rows.x = tensors_.take_inputs("kernel.x", predictor_);
    rows.weights = tensors_.take_weights("kernel.weights", rows.x.cols);
    rows.scale = kernel.scale;
  }

  void read_posterior() {
    require_consistent(description_.posteriors.size() == 1, "list of posteriors");
    const stored::Posterior& source = description_.posteriors.front();
    Posterior& posterior = predictor_.posterior;
    posterior.form = enumerator<Posterior::Form>(stored::form_names, source.form, "posterior");
    const bool primal = posterior.form == Posterior::Form::primal;
    require_consistent(source.noise > 0 && (source.sigma > 0 || (source.sigma == 0 && primal)),
                       "sigma");
    require_consistent(std::ssize(source.misfit) == predictor_.outputs() && source.observations > 0,
                       "posterior");
    require_consistent(predictor_.has_kernel() == description_.kernel.has_value(), "kernel");
    require_consistent(kernel_group(predictor_.network) == nullptr ||
                           (!predictor_.has_kernel() && source.sigma > 0),
                       "kernel");
    posterior.logistic =
        enumerator<bool>(stored::likelihood_names, description_.likelihood, "likelihood");
    require_consistent(
        !posterior.logistic || (primal && source.sigma > 0 && predictor_.schema.classifies()),
        "likelihood");
    posterior.noise = source.noise;
    posterior.misfit = source.misfit;
    predictor_.sigma = source.sigma;
    predictor_.observations = source.observations;

    Index width = predictor_.network.width();
    const std::string factor = stored::factor_name(0);
    if (description_.kernel) {
      read_kernel(*description_.kernel);
      width = predictor_.kernel_rows.x.cols;
    } else if (primal) {
      posterior.factor = tensors_.take_triangle(factor, width);
    } else {
      posterior.factor = tensors_.take(factor, Tensors::any, width);
      require_consistent(posterior.factor.rows <= width, factor);
    }
    posterior.coefficients = tensors_.take("posterior.0.coefficients", width, predictor_.outputs());
    if (description_.target_noise) read_target_noise(*description_.target_noise);
  }

  void read_target_noise(const stored::TargetNoise& source) {
    Posterior& posterior = predictor_.posterior;
    const auto is_known = [&](Index number) {
      return number >= 0 && number <= std::ssize(source.noises);
    };
    require_consistent(
        posterior.form == Posterior::Form::primal && predictor_.has_variance() &&
            !predictor_.schema.classifies() &&
            std::ssize(source.numbers) == (source.noises.empty() ? 0 : predictor_.outputs()) &&
            std::ranges::all_of(source.numbers, is_known),
        "list of noises");
    const Index width = posterior.factor.rows;
    posterior.noise_numbers = source.numbers;
    for (const double noise : source.noises) {
      require_consistent(noise > posterior.noise, "list of noises");
      const std::string name = stored::factor_name(posterior.noisier.size() + 1);
      posterior.noisier.push_back({noise, tensors_.take_triangle(name, width)});
    }
  }

  void read_calibration() {
    const stored::Calibration& source = description_.calibration;
    require_consistent(source.mean_weight > 0 && source.inverse_temperature > 0, "calibration");
    Calibration& calibration = predictor_.calibration;
    calibration = {tensors_.take_counts("calibration.influence", Tensors::any), source.mean_weight,
                   source.leverage_limit,
                   tensors_.take_matrix("calibration.novelty_bounds", 2, predictor_.inputs()),
                   source.inverse_temperature};
    calibration.least_leverage = description_.least_leverage.value_or(0);
    require_consistent(calibration.least_leverage >= 0, "calibration");
    if (!has_noise_model(predictor_.schema, predictor_.has_variance())) return;
    const Index outputs = predictor_.outputs();
    calibration.noise_model = tensors_.take("calibration.noise_model", Tensors::any, outputs);
    const Index nodes = calibration.noise_model.rows - 1;
    require_consistent(nodes > 0 && nodes <= leading_ridges(predictor_.network).size(),
                       "calibration.noise_model");
    calibration.noise_range = tensors_.take_matrix("calibration.noise_range", 2, outputs);
    calibration.normalized_residuals =
        tensors_.take_matrix("calibration.normalized_residuals", outputs, calibration.rows());
  }

  [[nodiscard]] Method method() const {
    return enumerator<Method>(method_names, description_.fit.method, "method");
  }
  [[nodiscard]] Layer layer() const {
    return enumerator<Layer>(layer_names, description_.fit.layer, "layer");
  }

  [[nodiscard]] Info read_info() const {
    const stored::Fit& fit = description_.fit;
    const std::optional<Kernel> kernel = predictor_.method_kernel();
    const std::size_t layers = has_centres(predictor_.network) ? 2 : 1;
    require_consistent(
        uses_kernel(method()) == kernel.has_value() &&
            (method() == Method::rbf) == (kernel && kernel->degree == 0) &&
            (method() == Method::multilayer || predictor_.network.layers.size() == layers),
        "method");
    require_consistent(fit.rows > 0 && fit.rows <= most_rows, "count of rows");
    require_consistent(fit.jitter >= 0, "jitter");
    require_consistent(std::ssize(fit.importance) == predictor_.inputs() &&
                           fit.estimated_error.size() == predictor_.schema.targets.size(),
                       "schema");
    return {.rows = fit.rows,
            .jitter = fit.jitter,
            .seed = fit.seed,
            .method = fit.method,
            .layer = std::string(name_of(layer())),
            .route = fit.route,
            .device = fit.device,
            .log_marginal_likelihood = fit.log_marginal_likelihood,
            .estimated_error = fit.estimated_error,
            .importance = fit.importance,
            .warnings = fit.warnings,
            .lambda2 = fit.lambda2,
            .layers = listed_layers(method(), predictor_.network),
            .condition = fit.condition,
            .precision = fit.bits > 0 ? "fast" : "float64",
            .bits = fit.bits,
            .rounding_ridge = fit.rounding_ridge,
            .held_out_by = description_.held_out_by.value_or(Structure{}.name())};
  }

  stored::Description description_;
  CheckedTensors tensors_;
  Predictor predictor_;
};

/// Reads the file that `open` returns, and names it in whatever is thrown.
template <class Open>
Model load_model(std::string_view name, const Open& open) {
  const Call call;
  try {
    return ModelReader(open()).read();
  } catch (const Error& error) {
    fail(Code::file, "cannot load {}: {}", name, error.what());
  } catch (const json::exception& error) {
    fail(Code::file, "cannot load {}: its header is damaged ({})", name, error.what());
  }
}

}  // namespace
}  // namespace detail

Model Model::load(const std::filesystem::path& path) {
  using namespace detail;
  return load_model(path.string(), [&] {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    if (error) fail(Code::file, "{}", error.message());
    std::ifstream file(path, std::ios::binary);
    if (!file) fail(Code::file, "{}", std::generic_category().message(errno));
    return read_tensor_file(file, size);
  });
}

Model Model::from_bytes(std::string_view bytes) {
  return detail::load_model("the model's bytes", [&] {
    std::istringstream stream{std::string(bytes)};
    return detail::read_tensor_file(stream, bytes.size());
  });
}

}  // namespace gprelm
