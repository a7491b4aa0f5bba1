// Making, saving and describing models.

#include "c/model.hpp"

#include <algorithm>
#include <memory>

#include "c/boundary.hpp"
#include "c/options.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail::c {
namespace {

/// Stores a handle of the model that `make` returns, and passes on that model's warnings.
template <class Make>
gprelm_status create_model(gprelm_model** result, const Make& make) {
  return create(result, [&] {
    auto handle = std::make_unique<gprelm_model>(make());
    record_warnings(handle->warnings);
    return handle.release();
  });
}

std::vector<double> numbers_of(const Info& info, std::string_view name) {
  const auto one = [](auto value) { return std::vector{static_cast<double>(value)}; };
  const std::initializer_list<std::pair<std::string_view, std::vector<double>>> numbers = {
      {"rows", one(info.rows)},
      {"inputs", one(info.inputs)},
      {"outputs", one(info.outputs)},
      {"hidden", one(info.hidden)},
      {"sigma", one(info.sigma)},
      {"jitter", one(info.jitter)},
      {"lambda2", one(info.lambda2)},
      {"degree", one(info.degree)},
      {"has_variance", one(info.has_variance)},
      {"condition", one(info.condition)},
      {"bits", one(info.bits)},
      {"rounding_ridge", one(info.rounding_ridge)},
      {"log_marginal_likelihood", one(info.log_marginal_likelihood)},
      {"calibration_rows", one(info.calibration_rows)},
      {"estimated_error", info.estimated_error},
      {"importance", info.importance}};
  return look_up(numbers, name, "the number's name");
}

const char* text_of(const gprelm_model& handle, std::string_view name) {
  const Info& info = handle.model.info();
  const std::initializer_list<std::pair<std::string_view, const std::string*>> texts = {
      {"method", &info.method},       {"layer", &info.layer},        {"layers", &handle.layers},
      {"solver", &info.solver},       {"route", &info.route},        {"device", &info.device},
      {"precision", &info.precision}, {"warnings", &handle.warnings}};
  return look_up(texts, name, "the text's name")->c_str();
}

}  // namespace
}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

gprelm_model::gprelm_model(gprelm::Model fitted)
    : model(std::move(fitted)), warnings(c::lines_of(model.info().warnings)) {
  const auto describe = [&](const gprelm::Column& column) {
    std::vector<const char*>& names = categories.emplace_back();
    for (const std::string& category : column.categories) names.push_back(category.c_str());
    return gprelm_column{column.name.c_str(), names.data(), std::ssize(names)};
  };
  for (const auto& column : model.schema().inputs) inputs.push_back(describe(column));
  for (const auto& column : model.schema().targets) targets.push_back(describe(column));
  for (const gprelm::Index nodes : model.info().layers) {
    layers += fmt::format("{}{}", layers.empty() ? "" : ",", nodes);
  }
}

void gprelm_model_free(gprelm_model* model) { delete model; }

gprelm_status gprelm_fit(const gprelm_rows* rows, const gprelm_options* options,
                         gprelm_model** result) {
  return c::create_model(result,
                         [&] { return gprelm::fit(c::rows_of(rows), c::fit_options(options)); });
}

gprelm_status gprelm_update(const gprelm_model* model, const gprelm_rows* rows,
                            const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    return gprelm::update(c::not_null(model, "model")->model, c::rows_of(rows),
                          c::update_options(options));
  });
}

gprelm_status gprelm_fit_like(const gprelm_model* like, const gprelm_rows* rows,
                              const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    return gprelm::fit_like(c::not_null(like, "like")->model, c::rows_of(rows),
                            c::update_options(options));
  });
}

gprelm_status gprelm_merge(gprelm_model* const* models, int64_t count,
                           const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    std::vector<gprelm::Model> parts;
    for (const gprelm_model* part : c::span_of(models, count, "models")) {
      parts.push_back(c::not_null(part, "one of the models")->model);
    }
    return gprelm::merge(parts, c::update_options(options));
  });
}

gprelm_status gprelm_model_load(const char* path, gprelm_model** result) {
  return c::create_model(result, [&] { return gprelm::Model::load(c::not_null(path, "path")); });
}

gprelm_status gprelm_model_save(const gprelm_model* model, const char* path) {
  return c::guarded([&] { c::not_null(model, "model")->model.save(c::not_null(path, "path")); });
}

gprelm_status gprelm_model_schema(const gprelm_model* model, gprelm_schema* result) {
  return c::guarded([&] {
    c::not_null(model, "model");
    *c::not_null(result, "result") = {model->inputs.data(), std::ssize(model->inputs),
                                      model->targets.data(), std::ssize(model->targets)};
  });
}

gprelm_status gprelm_model_text(const gprelm_model* model, const char* name, const char** result) {
  return c::create(
      result, [&] { return c::text_of(*c::not_null(model, "model"), c::not_null(name, "name")); });
}

gprelm_status gprelm_model_numbers(const gprelm_model* model, const char* name, double* values,
                                   int64_t size) {
  return c::guarded([&] {
    const std::span<double> room = c::span_of(values, size, "values");
    const std::vector<double> numbers =
        c::numbers_of(c::not_null(model, "model")->model.info(), c::not_null(name, "name"));
    if (numbers.size() != room.size()) {
      gprelm::detail::fail(gprelm::Error::Code::data, "{} has {} values, not {}", name,
                           numbers.size(), size);
    }
    std::ranges::copy(numbers, room.begin());
  });
}
