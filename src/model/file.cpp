// What a model file holds. docs/model-file.md describes it.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "fail.hpp"
#include "model/data.hpp"
#include "model/tensor_file.hpp"

namespace gprelm {

// NOLINTBEGIN(misc-use-anonymous-namespace, modernize-*): nlohmann's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, categories, offset, scale, fill, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, inputs, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Info, rows, inputs, outputs, hidden, sigma, jitter, seed, method,
                                   layer, solver, route, device, log_marginal_likelihood,
                                   estimated_error, calibration_rows, importance, warnings)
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
  visit("automatic_sigma", model.automatic_sigma);
  visit("observations", model.observations);
  visit("noise", model.posterior.noise);
  visit("misfit", model.posterior.misfit);
  visit("log_determinant", model.posterior.log_determinant);
  visit("tail_scales", model.tail_scales);
  visit("most_copies", model.calibration.rows.most_copies);
  visit("mean_weight", model.calibration.mean_weight);
  visit("leverage_limit", model.calibration.leverage_limit);
  visit("sharpness", model.calibration.sharpness);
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

 private:
  std::map<std::string, HostMatrix> all_;
};

void take_calibration(Tensors& tensors, ModelData& model) {
  Calibration& calibration = model.calibration;
  const Info& info = model.info;
  Sample& rows = calibration.rows;
  rows.x = tensors.take("sample_x", info.inputs, Tensors::any, true);
  rows.y = tensors.take("sample_y", std::ssize(model.schema.targets), rows.size());
  rows.counts = tensors.take("sample_counts", rows.size(), 1).values;
  rows.weights = tensors.take("sample_weights", rows.size(), 1).values;
  calibration.honest = info.calibration_rows;
  require(calibration.honest > 0 && calibration.honest <= rows.size(), "calibration_rows");
  calibration.box = tensors.take("box", 2, info.inputs);
  if (model.schema.classifies()) return;
  calibration.head = share(tensors.take("head", Tensors::any, info.outputs));
  require(calibration.head.rows > 1 && calibration.head.rows <= info.hidden + 1, "head");
  calibration.head_range = tensors.take("head_range", 2, info.outputs);
  calibration.scores = tensors.take("scores", info.outputs, calibration.honest);
}

ModelData read(const std::filesystem::path& path) {
  TensorFile file = read_tensor_file(path);
  Tensors tensors(std::move(file.tensors));
  const json description = json::parse(file.description);
  ModelData model;
  described_fields(model,
                   [&](const char* name, auto& field) { description.at(name).get_to(field); });

  const Info& info = model.info;
  const Network network = model.network();
  require(info.method == "correlation" && (info.layer == "grown" || info.layer == "random"),
          "method");
  require(info.inputs > 0 && info.inputs == std::ssize(model.schema.inputs) &&
              info.inputs == std::ssize(info.importance) && info.outputs > 0 &&
              info.outputs == network.outputs() &&
              info.outputs == std::ssize(model.posterior.misfit) &&
              (model.schema.classifies() || info.outputs == std::ssize(model.schema.targets)) &&
              info.estimated_error.size() == model.schema.targets.size(),
          "schema");
  model.nodes = tensors.take("nodes", std::ssize(network.inputs) + 1, Tensors::any);
  require(info.hidden == model.nodes.cols, "nodes");

  const Index width = info.hidden + 1;
  Posterior& posterior = model.posterior;
  posterior.dual = info.solver == "dual";
  posterior.coefficients = share(tensors.take("coefficients", width, info.outputs));
  posterior.factor = share(
      posterior.dual ? tensors.take("factor", Tensors::any, width)
                     : unpack(tensors.take("factor", width * (width + 1) / 2, 1).values, width));
  take_calibration(tensors, model);
  return model;
}

}  // namespace
}  // namespace detail

void Model::save(const std::filesystem::path& path) const {
  using namespace detail;
  json description;
  described_fields(*data_, [&](const char* name, const auto& field) { description[name] = field; });

  const Posterior& posterior = data_->posterior;
  const Calibration& calibration = data_->calibration;
  const std::vector<double> packed =
      posterior.dual ? std::vector<double>() : pack(posterior.factor);
  std::map<std::string, ConstMatrix> tensors{
      {"nodes", data_->nodes.view()},
      {"coefficients", posterior.coefficients},
      {"factor", posterior.dual ? ConstMatrix(posterior.factor) : as_column(packed)},
      {"sample_x", calibration.rows.x.view()},
      {"sample_y", calibration.rows.y.view()},
      {"sample_counts", as_column(calibration.rows.counts)},
      {"sample_weights", as_column(calibration.rows.weights)},
      {"box", calibration.box.view()}};
  if (!schema().classifies()) {
    tensors["head"] = calibration.head;
    tensors["head_range"] = calibration.head_range.view();
    tensors["scores"] = calibration.scores.view();
  }
  write_tensor_file(path, description.dump(), tensors);
}

Model Model::load(const std::filesystem::path& path) {
  using namespace detail;
  try {
    return ModelData::wrap(read(path));
  } catch (const Error& error) {
    fail(Code::file, "cannot load {}: {}", path.string(), error.what());
  } catch (const json::exception& error) {
    fail(Code::file, "cannot load {}: its header is damaged ({})", path.string(), error.what());
  }
}

}  // namespace gprelm
