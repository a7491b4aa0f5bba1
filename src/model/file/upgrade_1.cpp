// Format 1 left some things to be worked out on loading. This file keeps its own copy of those
// rules, so that old models predict the same whatever becomes of the rules for new fits.

#include "model/file/upgrade_1.hpp"

#include <algorithm>
#include <utility>

namespace gprelm::detail {
namespace {

using nlohmann::json;

/// The tensors that only change their names.
constexpr auto renamed_since_format_1 = std::to_array<std::pair<const char*, const char*>>({
    {"coefficients", "posterior.0.coefficients"},
    {"factor", "posterior.0.factor"},
    {"kernel_rows", "kernel.x"},
    {"kernel_weights", "kernel.weights"},
    {"box", "calibration.novelty_bounds"},
    {"head", "calibration.noise_model"},
    {"head_range", "calibration.noise_range"},
    {"scores", "calibration.normalized_residuals"},
    {"root", "training.factor"},
    {"projected", "training.projected"},
    {"shaping_keys", "training.shaping_keys"},
    {"range", "training.range"},
    {"sample_x", "training.kept.x"},
    {"sample_y", "training.kept.y"},
    {"sample_counts", "training.kept.counts"},
    {"sample_weights", "training.kept.weights"},
    {"sample_places", "training.kept.priorities"},
    {"spans", "rounding.spans"},
});

void rename_tensor(Tensors& tensors, const std::string& from, const std::string& to) {
  if (auto entry = tensors.by_name.extract(from)) tensors.by_name[to] = std::move(entry.mapped());
}

void add_format_1_terms(const std::vector<stored::Column>& columns, bool grown,
                        const std::vector<double>& tail_scales, Tensors& tensors) {
  enum Kind { number, squashed, missing, category };  // As in `stored::term_kinds`.
  HostMatrix kinds(0, 1);
  HostMatrix sources(0, 1);
  HostMatrix values(3, 0);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const stored::Column& column = columns[at];
    const auto add = [&](Kind kind, double offset, double gain, double fill) {
      kinds.values.push_back(kind);
      sources.values.push_back(static_cast<double>(at));
      values.values.insert(values.values.end(), {offset, gain, fill});
      kinds.rows = sources.rows = ++values.cols;
    };
    for (std::size_t code = 0; code < column.categories.size(); ++code) {
      add(category, static_cast<double>(code), 1, 0);
    }
    if (!column.categories.empty()) continue;
    add(grown ? squashed : number, column.offset, column.scale == 0 ? 0 : 1 / column.scale,
        column.fill);
    if (at < tail_scales.size() && tail_scales[at] > 0) {
      add(number, column.offset, 1 / tail_scales[at], column.fill);
    }
    if (grown && column.missing > 0) add(missing, 0, 1, 0);
  }
  tensors.put("terms.kind", shared_array(std::move(kinds)));
  tensors.put("terms.column", shared_array(std::move(sources)));
  tensors.put("terms.values", shared_array(std::move(values)));
}

/// Each calibration row counted as often as it occurred, up to 16 times the median.
void add_format_1_influence(Index calibration_rows, Tensors& tensors) {
  const ConstArray counts = tensors.take("training.kept.counts", Tensors::any, 1);
  require_consistent(calibration_rows > 0 && calibration_rows <= counts.rows, "calibration_rows");
  HostMatrix influence = host_copy(counts.row_range(0, calibration_rows));
  std::vector<double> sorted = influence.values;
  std::ranges::sort(sorted);
  for (double& count : influence.values) count = std::min(count, 16 * sorted[sorted.size() / 2]);
  tensors.put("training.kept.counts", counts);
  tensors.put("calibration.influence", shared_array(std::move(influence)));
}

/// Every layer was one group of ridge nodes, and only `multilayer` listed its layers.
std::vector<std::vector<stored::Group>> format_1_layers(const json& info, Tensors& tensors) {
  const std::size_t count = std::max<std::size_t>(info.at("layers").size(), 1);
  std::vector<std::vector<stored::Group>> layers;
  for (std::size_t layer = 0; layer < count; ++layer) {
    const bool last = layer + 1 == count;
    rename_tensor(tensors, last ? "nodes" : fmt::format("layer_{}", layer + 1),
                  stored::group_prefix(layer, 0) + "nodes");
    const bool correlation = last && info.at("method") == "correlation";
    layers.push_back({{"ridge", {{"correlation", correlation ? 1 : 0}}}});
  }
  return layers;
}

}  // namespace

stored::Description upgrade_format_1(const json& description, Tensors& tensors) {
  const json& info = description.at("info");
  const bool kernel = info.at("method") == "rbf" || info.at("method") == "polynomial";
  for (const auto& [from, to] : renamed_since_format_1) rename_tensor(tensors, from, to);

  stored::Description result;
  description.at("schema").get_to(result.schema);
  result.impute = description.at("impute");
  result.layers = format_1_layers(info, tensors);
  result.likelihood = stored::likelihood_names.front();
  result.posteriors = {{kernel ? "kernel" : info.at("solver").get<std::string>(), info.at("sigma"),
                        description.at("noise"), description.at("observations"),
                        description.at("misfit")}};
  result.calibration = {description.at("mean_weight"), description.at("leverage_limit"),
                        description.at("sharpness")};
  if (description.contains("rounding")) {
    result.rounding = description.at("rounding").get<stored::Rounding>();
  }
  const stored::Rounding rounding = result.rounding.value_or(stored::Rounding{});
  result.fit = {info.at("method"),
                info.at("layer"),
                info.at("seed"),
                info.at("rows"),
                info.at("route"),
                rounding.bits,
                rounding.ridge,
                info.at("device"),
                info.at("jitter"),
                info.at("lambda2"),
                info.at("condition"),
                info.at("log_marginal_likelihood"),
                info.at("estimated_error"),
                info.at("importance"),
                info.at("warnings")};

  stored::Training training{
      description.at("automatic_sigma"), info.at("route") == "stable",
      description.at("filled"),          description.at("most_copies"),
      description.at("place_limit"),     description.at("largest_eigenvalue")};
  if (kernel) {
    result.kernel = {info.at("degree"), description.at("kernel_gain"),
                     description.at("kernel_limit"), description.at("amplitude"),
                     info.at("jitter")};
  } else {
    description.at("target_squares").get_to(training.target_squares);
    training.plain_trace = description.at("plain_trace");
  }
  result.training = std::move(training);

  add_format_1_terms(result.schema.inputs, result.fit.layer == "grown",
                     description.at("tail_scales"), tensors);
  add_format_1_influence(info.at("calibration_rows"), tensors);
  return result;
}

}  // namespace gprelm::detail
