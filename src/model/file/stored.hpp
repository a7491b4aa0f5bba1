// The description in a model file of format 2; docs/model-file.md explains it, and the tensors.
//
// These types are the format. They are apart from the library's own, so that those can change
// without changing files. Their fields' names are the keys in the JSON, and must never change.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "backend/elements.hpp"

namespace gprelm::detail::stored {

struct Column {
  std::string name;
  std::vector<std::string> categories;
  double offset = 0;
  double scale = 1;
  double fill = 0;
  std::int64_t missing = 0;
};

struct Schema {
  std::vector<Column> inputs;
  std::vector<Column> targets;
};

struct Group {
  std::string kind;
  std::map<std::string, double> settings;
};

struct Posterior {
  std::string form;  ///< One of `form_names`.
  double sigma = 0;
  double noise = 0;
  double observations = 0;
  std::vector<double> misfit;
};

struct Kernel {
  std::int64_t degree = 0;
  double gain = 0;
  double limit = 0;
  double scale = 0;
  double relative_jitter = 0;
};

/// Where the targets have several noises. The first is the posterior's own.
struct TargetNoise {
  std::vector<double> noises{};  ///< The larger ones, rising.
  std::vector<std::int64_t>
      numbers{};  ///< Each target's: 0 for the posterior's own, and then those.
};

struct Calibration {
  double mean_weight = 0;
  double leverage_limit = 0;
  double inverse_temperature = 0;
};

struct Training {
  bool automatic_sigma = false;
  bool stable = false;
  bool had_gaps = false;
  double most_copies = 0;
  double priority_limit = 0;
  double largest_eigenvalue = 0;
  std::vector<double> target_squares{};  ///< Empty for a kernel, which has no Gram factor.
  double plain_trace = 0;
};

/// For a model that was fitted with groups or times.
struct Structure {
  bool groups = false;
  bool times = false;
  double time_block = 0;
  double leverage_ratio = 1;
};

/// For a model that has forgotten, or has taken a few rows since it was calibrated.
struct Stream {
  double rows = 0;
  double mean_weight = 0;
  std::int64_t stale_rows = 0;
  double stale_retention = 1;
};

struct Rounding {
  int bits = 0;
  double weight = 0;
  double float32_variance = 0;
  double ridge = 0;
  bool mixed = false;
};

/// How the model was fitted. A model without `Training` has this too.
struct Fit {
  std::string method;
  std::string layer;
  std::uint64_t seed = 0;
  std::int64_t rows = 0;
  std::string route;
  std::int64_t bits = 0;  ///< 0 if no row was rounded.
  double rounding_ridge = 0;
  std::string device;
  double jitter = 0;
  double lambda2 = 0;
  double condition = 0;
  double log_marginal_likelihood = 0;
  std::vector<double> estimated_error;
  std::vector<double> importance;
  std::vector<std::string> warnings;
};

struct Description {
  /// What a reader must know, or else refuse the file. It may ignore any key that it does not know.
  std::vector<std::string> required_features;
  Schema schema;
  bool impute = false;
  std::vector<std::vector<Group>> layers;
  std::string likelihood;
  std::vector<Posterior> posteriors;
  Calibration calibration;
  Fit fit;
  std::optional<Kernel> kernel;
  std::optional<Training> training;
  std::optional<Rounding> rounding;
  /// It is there, though it may be empty, if updates are to choose a sigma for each target.
  std::optional<TargetNoise> target_noise;
  std::optional<std::string> transform;
  std::optional<std::string> held_out_by;
  std::optional<double> least_leverage;
  std::optional<Structure> structure;
  std::optional<Stream> stream;
  std::optional<std::vector<std::int64_t>> dates;  ///< The inputs that hold them, from 0.
  std::optional<std::map<std::string, std::string>> metadata;
};

/// In the order of `detail::Posterior::Form`.
inline constexpr std::array<std::string_view, 3> form_names{"primal", "dual", "kernel"};

/// The kinds of term, by their codes in the tensor `terms.kind`.
inline constexpr std::array term_kinds{Term::Kind::number,  Term::Kind::squashed,
                                       Term::Kind::missing, Term::Kind::category,
                                       Term::Kind::effect,  Term::Kind::cycle};

inline constexpr std::array<std::string_view, 2> likelihood_names{"gaussian", "logistic"};
/// Followed by its name, the feature of each likelihood.
inline constexpr std::string_view likelihood_feature = "likelihood.";
inline constexpr std::string_view effects_feature = "terms.effect";
inline constexpr std::string_view cycles_feature = "terms.cycle";
inline constexpr std::string_view target_noise_feature = "posteriors.several";
inline constexpr std::string_view least_leverage_feature = "calibration.least_leverage";
inline constexpr std::string_view structure_feature = "training.structure";
inline constexpr std::string_view stream_feature = "training.stream";
inline constexpr std::string_view packed_feature = "tensors.packed";
/// Followed by its name, the feature of each transform.
inline constexpr std::string_view transform_feature = "transform.";
/// Followed by its name, the feature of each kind of node.
inline constexpr std::string_view node_feature = "nodes.";

/// The tensor of the posterior's factor for its noise of this number.
inline std::string factor_name(std::size_t number) {
  return fmt::format("posterior.{}.factor", number);
}

/// What comes before the names of a group's tensors.
inline std::string group_prefix(std::size_t layer, std::size_t group) {
  return fmt::format("layer.{}.{}.", layer, group);
}

// NOLINTBEGIN(misc-use-anonymous-namespace, modernize-*): nlohmann's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, categories, offset, scale, fill, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, inputs, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Posterior, form, sigma, noise, observations, misfit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, degree, gain, limit, scale, relative_jitter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetNoise, noises, numbers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, mean_weight, leverage_limit, inverse_temperature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Training, automatic_sigma, stable, had_gaps, most_copies,
                                   priority_limit, largest_eigenvalue, target_squares, plain_trace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Structure, groups, times, time_block, leverage_ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stream, rows, mean_weight, stale_rows, stale_retention)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rounding, bits, weight, float32_variance, ridge, mixed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fit, method, layer, seed, rows, route, bits, rounding_ridge,
                                   device, jitter, lambda2, condition, log_marginal_likelihood,
                                   estimated_error, importance, warnings)
// NOLINTEND(misc-use-anonymous-namespace, modernize-*)

inline void to_json(nlohmann::json& json, const Group& group) {
  json = {{"kind", group.kind}, {"settings", group.settings}};
}

/// Every setting that this release knows is a number. A later one's may be anything.
inline void from_json(const nlohmann::json& json, Group& group) {
  json.at("kind").get_to(group.kind);
  for (const auto& [name, value] : json.at("settings").items()) {
    if (value.is_number()) group.settings[name] = value.get<double>();
  }
}

/// Calls required(key, part) and optional(key, part) on the parts of a description.
template <class Whole, class Required, class Optional>
void for_each_part(Whole& description, const Required& required, const Optional& optional) {
  required("required_features", description.required_features);
  required("schema", description.schema);
  required("impute", description.impute);
  required("layers", description.layers);
  required("likelihood", description.likelihood);
  required("posteriors", description.posteriors);
  required("calibration", description.calibration);
  required("fit", description.fit);
  optional("kernel", description.kernel);
  optional("training", description.training);
  optional("rounding", description.rounding);
  optional("target_noise", description.target_noise);
  optional("transform", description.transform);
  optional("held_out_by", description.held_out_by);
  optional("least_leverage", description.least_leverage);
  optional("structure", description.structure);
  optional("stream", description.stream);
  optional("dates", description.dates);
  optional("metadata", description.metadata);
}

}  // namespace gprelm::detail::stored
