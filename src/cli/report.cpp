#include "cli/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "base/info_fields.hpp"
#include "base/method.hpp"
#include "cli/messages.hpp"
#include "tables/columns/columns.hpp"

namespace gprelm::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:<9} {}\n", label, text);
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// The first few, in quotes.
std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t most = 6;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    shown.push_back(quote(name));
  }
  if (names.size() > most) shown.emplace_back("...");
  return fmt::to_string(fmt::join(shown, ", "));
}

std::string inputs_text(const Schema& schema) {
  Index categorical = 0;
  Index missing = 0;
  for (const Column& input : schema.inputs) {
    if (!input.categories.empty()) ++categorical;
    missing += input.missing;
  }
  std::string text = fmt::to_string(schema.inputs.size());
  if (categorical > 0) text += fmt::format(", {} of them categorical", categorical);
  if (missing > 0) text += fmt::format("; {} filled in", count_of(missing, "missing value"));
  return text;
}

std::string task_text(const Schema& schema, const Info& info) {
  const std::vector<std::string> names = tables::names_of(schema.targets);
  if (!schema.classifies()) {
    return "regression of " + some_of(names) +
           (info.transform == "none" ? "" : ", through " + info.transform);
  }
  const std::vector<std::string>& classes = schema.targets.front().categories;
  return fmt::format("classification of {} into {}: {}", some_of(names), classes.size(),
                     some_of(classes));
}

std::string error_text(const Model& model) {
  const Info& info = model.info();
  if (info.estimated_error.empty()) return "not estimated";
  const std::string error =
      model.schema().classifies()
          ? fmt::format("{:.3g}% misclassified", 100 * info.estimated_error.front())
          : fmt::format("RMSE {:.4g}", fmt::join(info.estimated_error, ", "));
  const std::string how =
      info.held_out_by == "rows" ? "leave-one-out" : "held out by " + info.held_out_by;
  return fmt::format("{} ({}, on {})", error, how, count_of(info.calibration_rows, "row"));
}

/// As an option would take it, with no digit lost.
std::string setting_text(double value) {
  int exponent = 0;
  const bool power = std::frexp(value, &exponent) == 0.5 && exponent != 1;
  return power ? fmt::format("2^{}", exponent - 1) : fmt::to_string(value);
}

std::string method_text(const Info& info) {
  const std::string kernel =
      info.method + (info.centres > 0 ? " with " + count_of(info.centres, "centre") : "");
  if (info.lambda2 > 0) return fmt::format("{}, lambda2 {:.4g}", kernel, info.lambda2);
  if (info.degree > 0) return fmt::format("{}, degree {}", kernel, info.degree);
  if (info.likelihood == "logistic") return info.method + ", logistic likelihood";
  return info.method;
}

/// Empty where all the nodes are ridges.
std::string node_kinds_text(const Info& info) {
  if (info.box_nodes == 0 && info.local_nodes == 0) return {};
  std::vector<std::string> parts;
  for (const auto& [kind, count] : {std::pair(NodeKind::ridge, info.ridge_nodes),
                                    {NodeKind::box, info.box_nodes},
                                    {NodeKind::local, info.local_nodes}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, detail::name_of(kind)));
  }
  return fmt::format(" ({})", fmt::join(parts, ", "));
}

std::string nodes_text(const Info& info) {
  if (info.layers.size() < 2) return count_of(info.hidden, "node") + node_kinds_text(info);
  return fmt::format("{} nodes", fmt::join(info.layers, "x"));
}

std::string sigma_text(const Info& info) {
  if (std::ranges::max(info.target_sigmas) == info.sigma) return fmt::format("{:.4g}", info.sigma);
  return fmt::format("{:.4g} (one for each target)", fmt::join(info.target_sigmas, ", "));
}

std::string precision_text(const Info& info) {
  if (info.bits == 0) return info.precision;
  return fmt::format("{} ({} bits, which act like {:.2g} more on sigma^2)", info.precision,
                     info.bits, info.rounding_ridge);
}

std::string overview(const Model& model) {
  const Info& info = model.info();
  return line("rows", fmt::to_string(info.rows)) + line("inputs", inputs_text(model.schema())) +
         line("task", task_text(model.schema(), info)) + line("method", method_text(info)) +
         line("layer", fmt::format("{}, {}", info.layer, nodes_text(info))) +
         line("sigma", sigma_text(info)) +
         line("solver", fmt::format("{} ({})", info.solver, info.route)) +
         line("precision", precision_text(info)) + line("device", info.device) +
         line("error", error_text(model));
}

std::string kind_text(const Column& input) {
  if (!input.categories.empty()) {
    return fmt::format("{} categories: {}", input.categories.size(), some_of(input.categories));
  }
  if (input.date) return "date";
  return input.scale == 0 ? "constant" : fmt::format("number, mean {:.4g}", input.fill);
}

std::string input_table(const Model& model) {
  const std::vector<Column>& inputs = model.schema().inputs;
  std::size_t width = std::string_view("input").size();
  for (const Column& input : inputs) width = std::max(width, quote(input.name).size());
  std::string text = fmt::format("{:<{}}  importance  missing  values\n", "input", width);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    text +=
        fmt::format("{:<{}}  {:9.1f}%  {:7}  {}\n", quote(inputs[i].name), width,
                    100 * model.info().importance.at(i), inputs[i].missing, kind_text(inputs[i]));
  }
  return text;
}

Json columns_json(std::span<const Column> columns) {
  Json list = Json::array();
  for (const Column& column : columns) {
    list.push_back({{"name", column.name},
                    {"categories", column.categories},
                    {"offset", column.offset},
                    {"scale", column.scale},
                    {"fill", column.fill},
                    {"missing", column.missing},
                    {"date", column.date}});
  }
  return list;
}

std::array<std::pair<const char*, std::optional<double>>, 8> named_scores(const Scores& scores) {
  return {{{"rmse", scores.rmse},
           {"mae", scores.mae},
           {"r2", scores.r2},
           {"coverage", scores.coverage},
           {"accuracy", scores.accuracy},
           {"log_loss", scores.log_loss},
           {"auc", scores.auc},
           {"interval_score", scores.interval_score}}};
}

Json fit_json(const Model& model) {
  const Info& info = model.info();
  const Schema& schema = model.schema();
  Json json;
  detail::for_each_field(info, [&](const char* name, const auto& value) { json[name] = value; });
  // These belong to one method each.
  if (info.lambda2 <= 0) json.erase("lambda2");
  if (info.degree <= 0) json.erase("degree");
  if (info.centres <= 0) json.erase("centres");
  if (info.layers.empty()) json.erase("layers");
  json["task"] = schema.classifies() ? "classification" : "regression";
  json["schema"] = {{"inputs", columns_json(schema.inputs)},
                    {"targets", columns_json(schema.targets)},
                    {"metadata", schema.metadata}};
  return json;
}

/// The settings that a trial fixes, by the names of their options.
Json settings_json(const Trial& trial) {
  Json json = Json::object();
  if (trial.hidden) json["hidden"] = *trial.hidden;
  if (trial.sigma) json["sigma"] = *trial.sigma;
  if (trial.lambda2) json["lambda2"] = *trial.lambda2;
  if (trial.degree) json["degree"] = *trial.degree;
  return json;
}

Json trial_json(const Trial& trial) {
  Json json = settings_json(trial);
  for (const auto& [part, scores] : {std::pair("train_", &trial.train), {"test_", &trial.test}}) {
    for (const auto& [name, value] : named_scores(*scores)) {
      if (value) json[part + std::string(name)] = *value;
    }
  }
  json.update({{"test_deviation", trial.test_deviation},
               {"jitter", trial.jitter},
               {"train_seconds", trial.train_seconds},
               {"test_seconds", trial.test_seconds}});
  return json;
}

using Line = std::vector<std::pair<std::string, std::string>>;  ///< Each column's name and text.

Line settings_line(const Trial& trial) {
  Line cells;
  const Json settings = settings_json(trial);
  for (const auto& [name, value] : settings.items()) {
    cells.emplace_back(name, value.is_number_float() ? setting_text(value) : value.dump());
  }
  return cells;
}

Line trial_line(const Trial& trial) {
  Line cells = settings_line(trial);
  const std::string score = trial.test.rmse ? "rmse" : "accuracy";
  const auto text = [](const Scores& scores) {
    return fmt::format("{:#.4g}", scores.rmse ? *scores.rmse : *scores.accuracy);
  };
  cells.insert(cells.end(), {{"train_" + score, text(trial.train)},
                             {"test_" + score, text(trial.test)},
                             {"test_deviation", fmt::format("{:#.2g}", trial.test_deviation)},
                             {"train_seconds", fmt::format("{:.5f}", trial.train_seconds)},
                             {"test_seconds", fmt::format("{:.5f}", trial.test_seconds)}});
  return cells;
}

/// The lines under a header, aligned to the right. All have the same columns.
std::string table_text(std::vector<Line> lines) {
  Line header = lines.front();
  for (auto& [name, text] : header) text = name;
  lines.insert(lines.begin(), header);
  std::vector<std::size_t> widths(header.size());
  for (const Line& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], cells.at(i).second.size());
    }
  }
  std::string text;
  for (const Line& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      text +=
          fmt::format("{:>{}}{}", cells[i].second, widths[i], i + 1 < widths.size() ? "  " : "\n");
    }
  }
  return text;
}

Json device_list(std::span<const Device> devices) {
  Json list = Json::array();
  for (const Device& device : devices) {
    list.push_back({{"name", device.name},
                    {"available", device.available},
                    {"description", device.description},
                    {"memory", device.memory}});
  }
  return list;
}

Line result_line(const BenchResult& result) {
  const Measurement measured = result.measurement.value_or(Measurement());
  const auto known = [&](const std::string& text) { return result.measurement ? text : "-"; };
  const Info& info = measured.info;
  const std::string bits = info.bits == 0 ? "" : fmt::format("/{}", info.bits);
  return {{"device", result.device},
          {"rows", fmt::to_string(result.rows)},
          {"hidden", known(fmt::to_string(info.hidden))},
          {"precision", known(info.precision + bits)},
          {"seconds", result.measurement ? fmt::format("{:.3f}", measured.seconds) : "failed"},
          {"over_floor", known(fmt::format("{:.2f}", measured.over_floor()))},
          {"difference_from_cpu", known(fmt::format("{:.2g}", measured.difference_from_cpu))}};
}

Json result_json(const BenchResult& result) {
  Json json = {{"device", result.device},
               {"rows", result.rows},
               {"seconds", nullptr},
               {"over_floor", nullptr},
               {"difference_from_cpu", nullptr}};
  if (!result.measurement) {
    json["error"] = result.error;
    return json;
  }
  const Measurement& measured = *result.measurement;
  const Info& info = measured.info;
  json.update({{"seconds", measured.seconds},
               {"over_floor", measured.over_floor()},
               {"difference_from_cpu", measured.difference_from_cpu},
               {"floor_seconds", measured.floor_seconds},
               {"compared_rows", measured.compared_rows},
               {"method", info.method},
               {"layer", info.layer},
               {"hidden", info.hidden},
               {"sigma", info.sigma},
               {"solver", info.solver},
               {"route", info.route},
               {"precision", info.precision},
               {"bits", info.bits},
               {"estimated_error", info.estimated_error},
               {"warnings", info.warnings}});
  return json;
}

}  // namespace

std::string summary_text(const Model& model, double seconds) {
  return overview(model) + line("time", fmt::format("{:.2f} s", seconds));
}

std::string summary_json(const Model& model, double seconds) {
  Json json = fit_json(model);
  json["seconds"] = seconds;
  return dump(json);
}

std::string model_text(const Model& model, const Rank& rank) {
  const Info& info = model.info();
  std::string text =
      overview(model) + line("seed", fmt::to_string(info.seed)) +
      line("evidence",
           fmt::format("{:.6g} (log marginal likelihood)", info.log_marginal_likelihood)) +
      line("condition",
           fmt::format("{:.2g} (of the N x N matrix plus sigma^2 I)", info.condition)) +
      line("rank", rank.value ? fmt::format("{} of {}", *rank.value, info.rows)
                              : "not computed: " + rank.reason);
  for (const std::string& warning : info.warnings) text += line("warning", warning);
  return text + '\n' + input_table(model);
}

std::string model_json(const Model& model, const Rank& rank) {
  Json json = fit_json(model);
  json["rank"] = rank.value ? Json(*rank.value) : Json();
  return dump(json);
}

std::string validation_text(const Validation& validation) {
  std::vector<Line> lines;
  lines.reserve(validation.trials.size());
  const Trial& best = validation.trials.at(validation.best);
  for (const Trial& trial : validation.trials) {
    Line& cells = lines.emplace_back(trial_line(trial));
    for (const auto& [name, score] :
         {std::pair("test_coverage", &Scores::coverage), {"test_log_loss", &Scores::log_loss}}) {
      const std::optional<double> value = trial.test.*score;
      if (best.test.*score) cells.emplace_back(name, value ? fmt::format("{:#.4g}", *value) : "-");
    }
  }
  std::string text = table_text(std::move(lines));
  if (validation.trials.size() == 1) return text;
  text += "\nbest:";
  for (const auto& [name, value] : settings_line(best))
    text += fmt::format(" --{} {}", name, value);
  return text + '\n';
}

std::string validation_json(const Validation& validation) {
  Json results = Json::array();
  for (const Trial& trial : validation.trials) results.push_back(trial_json(trial));
  return dump({{"results", results},
               {"best", results.at(validation.best)},
               {"warnings", validation.warnings}});
}

std::string scores_text(const Scores& scores) {
  std::string text = line("rows", fmt::to_string(scores.rows));
  for (const auto& [name, value] : named_scores(scores)) {
    if (value) text += line(name, fmt::format("{:.6g}", *value));
  }
  return text;
}

std::string scores_json(const Scores& scores) {
  Json json = {{"rows", scores.rows}};
  for (const auto& [name, value] : named_scores(scores)) {
    if (value) json[name] = *value;
  }
  json["warnings"] = scores.warnings;
  return dump(json);
}

std::string devices_text(std::span<const Device> devices) {
  std::string text;
  for (const Device& device : devices) {
    const double gibibytes = static_cast<double>(device.memory) * 0x1p-30;
    text += line(device.name, device.available
                                  ? fmt::format("{}; {}{:.1f} GiB free", device.description,
                                                device.name == "cpu" ? "" : "at most ", gibibytes)
                                  : "unavailable: " + device.description);
  }
  return text;
}

std::string devices_json(std::span<const Device> devices) {
  return dump({{"devices", device_list(devices)}});
}

std::string bench_text(const BenchReport& report) {
  const Machine& machine = report.machine;
  std::vector<Line> lines;
  std::string errors;
  for (const BenchResult& result : report.results) {
    lines.push_back(result_line(result));
    if (result.measurement) continue;
    errors += fmt::format("\n{} on {} failed: {}\n", count_of(result.rows, "row"), result.device,
                          result.error);
  }
  return line("version", machine.version) + line("system", machine.system) +
         line("processor", machine.processor) + devices_text(machine.devices) +
         line("inputs", fmt::to_string(report.inputs)) + '\n' + table_text(std::move(lines)) +
         errors;
}

std::string bench_json(const BenchReport& report) {
  const Machine& machine = report.machine;
  Json results = Json::array();
  for (const BenchResult& result : report.results) results.push_back(result_json(result));
  return dump({{"version", machine.version},
               {"system", machine.system},
               {"processor", machine.processor},
               {"devices", device_list(machine.devices)},
               {"inputs", report.inputs},
               {"threads", report.compute.threads},
               {"memory", report.compute.memory},
               {"results", results}});
}

}  // namespace gprelm::cli
