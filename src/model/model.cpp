#include "model/model.hpp"

#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "base/method.hpp"
#include "base/shared_cache.hpp"
#include "features/kernel_group.hpp"
#include "posterior/rounding.hpp"

namespace gprelm {
namespace detail {

struct ModelData {
  Predictor predictor;
  Info info;
  std::shared_ptr<const TrainingState> training;
  std::optional<RecentRows> recent;
  TrainingState (*settle)(const RecentRows&) = nullptr;
  mutable SharedCache<std::unique_ptr<const TrainingState>> settled;

  static Model wrap(std::shared_ptr<const ModelData> data) { return Model(std::move(data)); }
  static const ModelData& of(const Model& model) {
    if (!model.data_)
      fail(Code::data, "this model was moved from, and is empty; assign another to it");
    return *model.data_;
  }
};

namespace {

void describe(const Predictor& predictor, Info& info) {
  info.inputs = predictor.inputs();
  info.outputs = predictor.outputs();
  const HiddenLayer layer = up_to_hidden_layer(predictor.network).last();
  info.hidden = layer.size();
  info.centres = has_centres(predictor.network) ? predictor.network.nodes() : 0;
  info.ridge_nodes = layer.size(NodeKind::ridge);
  info.box_nodes = layer.size(NodeKind::box);
  info.local_nodes = layer.size(NodeKind::local);
  info.likelihood = likelihood_name(predictor.posterior);
  info.transform = name_of(predictor.transform);
  info.sigma = predictor.sigma;
  info.target_sigmas.clear();
  const Posterior& posterior = predictor.posterior;
  for (Index target = 0; target < std::ssize(predictor.schema.targets); ++target) {
    info.target_sigmas.push_back(posterior.noise_number(target) == 0
                                     ? predictor.sigma
                                     : std::sqrt(posterior.noise_of(target)));
  }
  info.has_variance = predictor.has_variance();
  info.solver = predictor.posterior.form == Posterior::Form::primal ? "primal" : "dual";
  const Kernel kernel = predictor.method_kernel().value_or(Kernel{});
  info.degree = kernel.degree;
  if (info.centres > 0 && kernel.degree == 0) info.lambda2 = 0.5 / kernel.gain;
  info.calibration_rows = predictor.calibration.rows();
}

void describe(const TrainingState& training, const Network& network, Info& info) {
  const Recipe& recipe = training.recipe;
  info.method = name_of(recipe.method);
  info.layer = name_of(recipe.layer);
  info.seed = recipe.seed;
  info.layers = listed_layers(recipe.method, network);
  info.rows = std::llround(training.rows.count);
  info.held_out_by = recipe.structure.name();
  info.route = training.stable ? "stable" : "plain";
  const Rounded& rounded = training.gram_factor.rounded;
  info.precision = rounded.coarsest ? "fast" : "float64";
  info.bits = rounded.coarsest ? rounded.coarsest->bits : 0;
  info.rounding_ridge = rounded.ridge;
}

}  // namespace

std::vector<Index> listed_layers(Method method, const Network& network) {
  std::vector<Index> sizes;
  if (method != Method::multilayer) return sizes;
  for (const HiddenLayer& layer : network.layers) sizes.push_back(layer.size());
  return sizes;
}

Model make_model(Predictor predictor, std::optional<TrainingState> training, Info info) {
  predictor.prepare();
  describe(predictor, info);
  if (training) describe(*training, predictor.network, info);
  auto data = std::make_shared<ModelData>();
  data->predictor = std::move(predictor);
  data->info = std::move(info);
  if (training) data->training = std::make_shared<TrainingState>(std::move(*training));
  return ModelData::wrap(std::move(data));
}

Model make_model(Predictor predictor, RecentRows recent, TrainingState (*settle)(const RecentRows&),
                 Info info) {
  describe(predictor, info);
  info.rows = std::llround(recent.count);
  info.rounding_ridge = recent.gram_factor.rounded.ridge;
  auto data = std::make_shared<ModelData>();
  data->predictor = std::move(predictor);
  data->info = std::move(info);
  data->recent = std::move(recent);
  data->settle = settle;
  return ModelData::wrap(std::move(data));
}

RecentRows recent_rows_of(const Model& model) {
  const ModelData& data = ModelData::of(model);
  if (data.recent) return *data.recent;
  return {.earlier = data.training,
          .gram_factor = data.training->gram_factor,
          .count = data.training->rows.count,
          .mean_weight = data.training->rows.mean_weight,
          .staleness = data.training->staleness};
}

bool takes_rows(const Model& model) {
  const ModelData& data = ModelData::of(model);
  return data.recent || data.training;
}

const Predictor& predictor_of(const Model& model) { return ModelData::of(model).predictor; }

const TrainingState* find_training(const Model& model) {
  const ModelData& data = ModelData::of(model);
  if (!data.recent) return data.training.get();
  return data.settled.with([&](std::unique_ptr<const TrainingState>& state) {
    if (!state) state = std::make_unique<TrainingState>(data.settle(*data.recent));
    return state.get();
  });
}

const TrainingState& training_of(const Model& model, std::string_view action) {
  if (const TrainingState* training = find_training(model)) return *training;
  fail(Code::data,
       "{} needs what a model knows of its training rows, but this one was saved without that, "
       "and only predicts",
       action);
}

}  // namespace detail

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

const Schema& Model::schema() const { return detail::predictor_of(*this).schema; }
const Info& Model::info() const { return detail::ModelData::of(*this).info; }

}  // namespace gprelm
