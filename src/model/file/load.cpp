// What a model file holds. docs/model-file.md describes it.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>

#include "base/atomic_file.hpp"
#include "base/fail.hpp"
#include "base/method.hpp"
#include "data/checks.hpp"
#include "fit/draft.hpp"
#include "fit/settings.hpp"
#include "model/data.hpp"
#include "model/file/tensor_file.hpp"
#include "posterior/rounding.hpp"

namespace gprelm {

// NOLINTBEGIN(misc-use-anonymous-namespace, modernize-*): nlohmann's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, categories, offset, scale, fill, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, inputs, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Info, rows, inputs, outputs, hidden, sigma, jitter, seed, method,
                                   layer, solver, route, device, log_marginal_likelihood,
                                   estimated_error, calibration_rows, importance, warnings, lambda2,
                                   degree, layers, has_variance, condition)
// NOLINTEND(misc-use-anonymous-namespace, modernize-*)

namespace detail {
namespace {

using nlohmann::json;

/// Calls visit(name, field) on what the description holds.
template <class Data, class Visit>
void described_fields(Data& model, const Visit& visit) {
  visit("schema", model.schema);
  visit("info", model.info);
  visit("impute", model.impute);
  visit("filled", model.filled);
  visit("automatic_sigma", model.automatic_sigma);
  visit("observations", model.observations);
  visit("noise", model.posterior.noise);
  visit("misfit", model.posterior.misfit);
  visit("log_determinant", model.posterior.log_determinant);
  visit("tail_scales", model.tail_scales);
  visit("most_copies", model.calibration.rows.most_copies);
  visit("mean_weight", model.calibration.mean_weight);
  visit("leverage_limit", model.calibration.leverage_limit);
  visit("sharpness", model.calibration.inverse_temperature);
  visit("place_limit", model.calibration.limit);
  visit("largest_eigenvalue", model.largest_eigenvalue);
  if (uses_kernel(model.method)) {
    visit("kernel_gain", model.posterior.kernel.gain);
    visit("kernel_limit", model.posterior.kernel.limit);
    visit("amplitude", model.kernel_scale);
  } else {
    visit("target_squares", model.posterior.gram_factor.target_squares);
    visit("plain_trace", model.posterior.gram_factor.plain_trace);
  }
}

ConstMatrix as_column(const std::vector<double>& values) {
  return {values.data(), std::ssize(values), 1, std::ssize(values)};
}

/// A lower triangle, column by column.
std::vector<double> pack(ConstMatrix triangle) {
  std::vector<double> packed;
  for (Index j = 0; j < triangle.cols; ++j) {
    packed.insert(packed.end(), &triangle(j, j), &triangle(triangle.rows, j));
  }
  return packed;
}

HostMatrix unpack(const std::vector<double>& packed, Index size) {
  HostMatrix triangle(size, size);
  auto next = packed.begin();
  for (Index j = 0; j < size; next += size - j, ++j) std::copy_n(next, size - j, &triangle(j, j));
  return triangle;
}

void require(bool condition, std::string_view what) {
  if (!condition) fail(Code::file, "its {} does not agree with the rest of it", what);
}

/// Hands out a file's tensors, each checked against the shape that the rest implies.
class Tensors {
 public:
  static constexpr Index any = -1;
  explicit Tensors(std::map<std::string, HostMatrix> all) : all_(std::move(all)) {}

  HostMatrix take(const std::string& name, Index rows, Index cols, bool may_be_missing = false) {
    auto entry = all_.extract(name);
    require(!entry.empty(), name);
    HostMatrix& matrix = entry.mapped();
    const auto fits = [](Index side, Index wanted) {
      return wanted == any ? side > 0 : side == wanted;
    };
    require(fits(matrix.rows, rows) && fits(matrix.cols, cols), name);
    require(may_be_missing || std::ranges::all_of(
                                  matrix.values, [](double value) { return std::isfinite(value); }),
            name);
    return std::move(matrix);
  }

  /// A list whose values are all above 0.
  std::vector<double> take_positive(const std::string& name, Index size) {
    std::vector<double> values = take(name, size, 1).values;
    require(std::ranges::min(values) > 0, name);
    return values;
  }

  [[nodiscard]] bool has(const std::string& name) const { return all_.contains(name); }

 private:
  std::map<std::string, HostMatrix> all_;
};

/// Rows that a fit would have refused could not have been saved.
void require_allowed(const HostMatrix& rows, const std::vector<Rule>& rules,
                     std::string_view name) {
  for (Index at = 0; at < rows.view().size(); ++at) {
    require(rules[at % rows.rows].allows(rows.values[at]), name);
  }
}

void check_description(const ModelData& model, const Network& network) {
  const Info& info = model.info;
  const bool kernel = uses_kernel(model.method);
  require((info.layer == "grown" || info.layer == "random") &&
              (info.solver == "dual" || (info.solver == "primal" && !kernel)) &&
              info.layers.empty() == (model.method != Method::multilayer) &&
              std::ssize(info.layers) <= most_layers &&
              (model.method == Method::polynomial ? info.degree > 0 && info.degree <= most_degree
                                                  : info.degree == 0),
          "method");
  require(info.inputs > 0 && info.inputs == std::ssize(model.schema.inputs) &&
              info.inputs == std::ssize(info.importance) && info.outputs > 0 &&
              info.outputs == network.outputs() &&
              info.outputs == std::ssize(model.posterior.misfit) &&
              (kernel || info.outputs == std::ssize(model.posterior.gram_factor.target_squares)) &&
              (model.schema.classifies() || info.outputs == std::ssize(model.schema.targets)) &&
              info.estimated_error.size() == model.schema.targets.size(),
          "schema");
  require(info.rows > 0 && info.rows <= most_rows && model.observations > 0 &&
              model.calibration.mean_weight > 0 && model.calibration.rows.most_copies >= 1,
          "count of rows");
  require(model.posterior.noise > 0 && info.sigma >= 0 && info.has_variance == (info.sigma > 0) &&
              (info.has_variance || info.solver == "primal") && info.jitter >= 0,
          "sigma");
}

void take_layers(Tensors& tensors, Index inputs, ModelData& model) {
  for (std::size_t layer = 1; layer < model.info.layers.size(); ++layer) {
    model.stack.push_back(tensors.take(fmt::format("layer_{}", layer), inputs + 1, Tensors::any));
    inputs = model.stack.back().cols;
    require(inputs == model.info.layers[layer - 1], "layers");
  }
  model.nodes = tensors.take("nodes", inputs + 1, Tensors::any);
  require(model.info.hidden == model.nodes.cols && model.info.hidden <= most_nodes, "nodes");
  if (tensors.has("shaping_keys")) {
    model.shaping_keys = tensors.take("shaping_keys", Tensors::any, 1).values;
    require(std::ranges::is_sorted(model.shaping_keys), "shaping_keys");
  }
}

void take_posterior(Tensors& tensors, ModelData& model) {
  const Info& info = model.info;
  Posterior& posterior = model.posterior;
  if (uses_kernel(model.method)) {
    posterior.form = Posterior::Form::kernel;
    posterior.kernel.degree = info.degree;
    posterior.relative_jitter = info.jitter;
    require(posterior.kernel.gain > 0 && posterior.kernel.limit > 0 &&
                (info.degree > 0 || posterior.kernel.limit <= Kernel{}.limit),
            "kernel");
    model.kernel_rows = tensors.take("kernel_rows", info.inputs, Tensors::any, true);
    model.kernel_weights = tensors.take_positive("kernel_weights", model.kernel_rows.cols);
    posterior.coefficients =
        shared_array(tensors.take("coefficients", model.kernel_rows.cols, info.outputs));
    return;
  }
  const Index width = model.network().width();
  GramFactor& gram_factor = posterior.gram_factor;
  posterior.coefficients = shared_array(tensors.take("coefficients", width, info.outputs));
  if (info.solver == "dual") {
    posterior.form = Posterior::Form::dual;
    posterior.factor = shared_array(tensors.take("factor", Tensors::any, width));
    gram_factor.factor = shared_array(tensors.take("root", width, posterior.factor.rows));
    require(gram_factor.factor.cols <= width, "root");
  } else {
    posterior.factor = gram_factor.factor =
        shared_array(unpack(tensors.take("factor", width * (width + 1) / 2, 1).values, width));
    gram_factor.ridge = posterior.noise;
  }
  gram_factor.projected =
      shared_array(tensors.take("projected", gram_factor.factor.cols, info.outputs));
}

/// Only a model whose rows took fast precision has this part.
void take_rounding(Tensors& tensors, const json& description, ModelData& model) {
  const Rounding rounding{tensors.take("spans", 2, model.info.hidden + model.info.outputs),
                          description.at("weight").get<double>(),
                          description.at("float32_variance").get<double>(),
                          description.at("bits").get<int>()};
  Rounded& rounded = model.posterior.gram_factor.rounded;
  description.at("ridge").get_to(rounded.ridge);
  description.at("mixed").get_to(rounded.mixed);
  require(model.info.solver == "primal" && model.info.has_variance && rounded.ridge > 0 &&
              rounding.usable(model.info.hidden),
          "rounding");
  rounded.coarsest = std::make_shared<Rounding>(rounding);
  describe_precision(model);
}

void take_calibration(Tensors& tensors, ModelData& model) {
  Calibration& calibration = model.calibration;
  const Info& info = model.info;
  Sample& rows = calibration.rows;
  rows.x = tensors.take("sample_x", info.inputs, Tensors::any, true);
  rows.y = tensors.take("sample_y", std::ssize(model.schema.targets), rows.size());
  rows.counts = tensors.take_positive("sample_counts", rows.size());
  rows.weights = tensors.take_positive("sample_weights", rows.size());
  require(
      std::ranges::min(rows.counts) >= 1 && rows.total_count() <= static_cast<double>(info.rows),
      "sample_counts");
  calibration.honest = info.calibration_rows;
  require(calibration.honest > 0 && calibration.honest <= rows.size(), "calibration_rows");
  calibration.places = tensors.take("sample_places", calibration.honest, 1).values;
  require(calibration.limit <= 1 && std::ranges::max(calibration.places) <= calibration.limit,
          "sample_places");
  calibration.range = tensors.take("range", 2, info.inputs);
  calibration.box = tensors.take("box", 2, info.inputs);
  if (model.schema.classifies() || !info.has_variance) return;
  calibration.head = shared_array(tensors.take("head", Tensors::any, info.outputs));
  require(calibration.head.rows > 1 && calibration.head.rows <= info.hidden + 1, "head");
  calibration.noise_range = tensors.take("head_range", 2, info.outputs);
  calibration.scores = tensors.take("scores", info.outputs, calibration.honest);
}

ModelData read(std::istream& stream, std::uint64_t size) {
  TensorFile file = read_tensor_file(stream, size);
  Tensors tensors(std::move(file.tensors));
  const json description = json::parse(file.description);
  ModelData model;
  const auto method =
      std::ranges::find(method_names, description.at("info").at("method").get<std::string>());
  require(method != method_names.end(), "method");
  model.method = static_cast<Method>(method - method_names.begin());
  described_fields(model,
                   [&](const char* name, auto& field) { description.at(name).get_to(field); });

  const Network network = model.network();
  check_description(model, network);
  take_layers(tensors, std::ssize(network.inputs), model);
  take_posterior(tensors, model);
  if (description.contains("rounding")) take_rounding(tensors, description.at("rounding"), model);
  take_calibration(tensors, model);
  const std::vector<Rule> rules =
      rules_of(model.schema.inputs, {.missing = model.impute, .unknown_code = true});
  require_allowed(model.kernel_rows, rules, "kernel_rows");
  require_allowed(model.calibration.rows.x, rules, "sample_x");
  require_allowed(model.calibration.rows.y, rules_of(model.schema.targets, {}), "sample_y");
  return model;
}

void write(const ModelData& model, const Sink& sink) {
  json description;
  described_fields(model, [&](const char* name, const auto& field) { description[name] = field; });

  const Posterior& posterior = model.posterior;
  const Calibration& calibration = model.calibration;
  const bool primal = posterior.form == Posterior::Form::primal;
  const std::vector<double> packed = primal ? pack(posterior.factor) : std::vector<double>();
  std::map<std::string, ConstMatrix> tensors{
      {"nodes", model.nodes.view()},
      {"shaping_keys", as_column(model.shaping_keys)},
      {"coefficients", posterior.coefficients},
      {"factor", primal ? as_column(packed) : ConstMatrix(posterior.factor)},
      {"root", primal ? ConstMatrix() : ConstMatrix(posterior.gram_factor.factor)},
      {"projected", posterior.gram_factor.projected},
      {"kernel_rows", model.kernel_rows.view()},
      {"kernel_weights", as_column(model.kernel_weights)},
      {"sample_x", calibration.rows.x.view()},
      {"sample_y", calibration.rows.y.view()},
      {"sample_counts", as_column(calibration.rows.counts)},
      {"sample_weights", as_column(calibration.rows.weights)},
      {"sample_places", as_column(calibration.places)},
      {"range", calibration.range.view()},
      {"box", calibration.box.view()},
      {"head", calibration.head},
      {"head_range", calibration.noise_range.view()},
      {"scores", calibration.scores.view()}};
  for (std::size_t layer = 0; layer < model.stack.size(); ++layer) {
    tensors[fmt::format("layer_{}", layer + 1)] = model.stack[layer].view();
  }
  if (const auto& rounding = posterior.gram_factor.rounded.coarsest) {
    tensors["spans"] = rounding->spans.view();
    description["rounding"] = {{"weight", rounding->weight},
                               {"float32_variance", rounding->float32_variance},
                               {"bits", rounding->bits},
                               {"ridge", posterior.gram_factor.rounded.ridge},
                               {"mixed", posterior.gram_factor.rounded.mixed}};
  }
  std::erase_if(tensors, [](const auto& entry) { return entry.second.empty(); });
  write_tensor_file(sink, description.dump(), tensors);
}

/// Wraps what `read_model` returns, and names the file in whatever it throws.
template <class Read>
Model loaded(std::string_view name, const Read& read_model) {
  try {
    return ModelData::wrap(read_model());
  } catch (const Error& error) {
    fail(Code::file, "cannot load {}: {}", name, error.what());
  } catch (const json::exception& error) {
    fail(Code::file, "cannot load {}: its header is damaged ({})", name, error.what());
  }
}

}  // namespace
}  // namespace detail

void Model::save(const std::filesystem::path& path) const {
  detail::AtomicFile file(path);
  detail::write(*data_, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

std::string Model::to_bytes() const {
  std::string all;
  detail::write(*data_, [&](std::string_view bytes) { all += bytes; });
  return all;
}

Model Model::load(const std::filesystem::path& path) {
  using namespace detail;
  return loaded(path.string(), [&] {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    if (error) fail(Code::file, "{}", error.message());
    std::ifstream file(path, std::ios::binary);
    if (!file) fail(Code::file, "{}", std::generic_category().message(errno));
    return read(file, size);
  });
}

Model Model::from_bytes(std::string_view bytes) {
  return detail::loaded("the model's bytes", [&] {
    std::istringstream stream{std::string(bytes)};
    return detail::read(stream, bytes.size());
  });
}

}  // namespace gprelm
