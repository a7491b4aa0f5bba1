// Making, saving and describing models.

#include "c/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>

#include "base/info_fields.hpp"
#include "c/boundary.hpp"
#include "c/options.hpp"
#include "c/rows.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail::c {
namespace {

/// Stores a handle of the model that `make` returns, and passes on that model's warnings.
template <class Make>
gprelm_status create_model(gprelm_model** result, const Make& make) {
  return create(result, [&] {
    auto handle = std::make_unique<gprelm_model>(make());
    record_warnings(lines_of(handle->model.info().warnings));
    return handle.release();
  });
}

/// Gives the handle a field of `Info` as text or as numbers, by its type.
template <class T>
void add_field(gprelm_model& handle, std::string_view name, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    handle.texts.emplace_back(name, value);
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    handle.texts.emplace_back(name, lines_of(value));
  } else if constexpr (std::is_same_v<T, std::vector<Index>>) {
    handle.texts.emplace_back(name, fmt::to_string(fmt::join(value, ",")));
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    handle.numbers.emplace_back(name, value);
  } else if constexpr (!std::is_same_v<T, std::uint64_t>) {  // A double would round the seed.
    handle.numbers.emplace_back(name, std::vector{static_cast<double>(value)});
  }
}

}  // namespace
}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

gprelm_model::gprelm_model(gprelm::Model fitted) : model(std::move(fitted)) {
  const auto describe = [&](const gprelm::Column& column) {
    std::vector<const char*>& names = categories.emplace_back();
    for (const std::string& category : column.categories) names.push_back(category.c_str());
    return gprelm_column{column.name.c_str(), names.data(), std::ssize(names)};
  };
  for (const auto& column : model.schema().inputs) inputs.push_back(describe(column));
  for (const auto& column : model.schema().targets) targets.push_back(describe(column));
  gprelm::detail::for_each_field(model.info(), [&](std::string_view name, const auto& value) {
    c::add_field(*this, name, value);
  });
}

void gprelm_model_free(gprelm_model* model) { delete model; }

gprelm_status gprelm_fit(const gprelm_rows* rows, const gprelm_options* options,
                         gprelm_model** result) {
  return c::create_model(
      result, [&] { return gprelm::fit(c::rows_of(rows), c::or_defaults(options).fit); });
}

gprelm_status gprelm_update(const gprelm_model* model, const gprelm_rows* rows,
                            const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    return gprelm::update(c::not_null(model, "model")->model, c::rows_of(rows),
                          c::or_defaults(options).update);
  });
}

gprelm_status gprelm_fit_like(const gprelm_model* like, const gprelm_rows* rows,
                              const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    return gprelm::fit_like(c::not_null(like, "like")->model, c::rows_of(rows),
                            c::or_defaults(options).update);
  });
}

gprelm_status gprelm_fit_source(const gprelm_source* source, const gprelm_options* options,
                                gprelm_model** result) {
  return c::create_model(result, [&] {
    c::CallbackSource rows(source);
    return gprelm::fit(rows, c::or_defaults(options).fit);
  });
}

gprelm_status gprelm_update_source(const gprelm_model* model, const gprelm_source* source,
                                   const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    c::CallbackSource rows(source);
    return gprelm::update(c::not_null(model, "model")->model, rows, c::or_defaults(options).update);
  });
}

gprelm_status gprelm_fit_like_source(const gprelm_model* like, const gprelm_source* source,
                                     const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    c::CallbackSource rows(source);
    return gprelm::fit_like(c::not_null(like, "like")->model, rows, c::or_defaults(options).update);
  });
}

gprelm_status gprelm_merge(gprelm_model* const* models, int64_t count,
                           const gprelm_options* options, gprelm_model** result) {
  return c::create_model(result, [&] {
    std::vector<gprelm::Model> parts;
    for (const gprelm_model* part : c::span_of(models, count, "models")) {
      parts.push_back(c::not_null(part, "one of the models")->model);
    }
    return gprelm::merge(parts, c::or_defaults(options).update);
  });
}

gprelm_status gprelm_model_load(const char* path, gprelm_model** result) {
  return c::create_model(result, [&] { return gprelm::Model::load(c::not_null(path, "path")); });
}

gprelm_status gprelm_model_save(const gprelm_model* model, const char* path) {
  return c::guarded([&] { c::not_null(model, "model")->model.save(c::not_null(path, "path")); });
}

gprelm_status gprelm_model_export(const gprelm_model* model, const char* path) {
  return c::guarded([&] {
    c::record_warnings(
        c::lines_of(c::not_null(model, "model")->model.export_to(c::not_null(path, "path"))));
  });
}

gprelm_status gprelm_model_from_bytes(const void* bytes, int64_t size, gprelm_model** result) {
  return c::create_model(result, [&] {
    const std::span all = c::span_of(static_cast<const char*>(bytes), size, "bytes");
    return gprelm::Model::from_bytes({all.data(), all.size()});
  });
}

gprelm_status gprelm_model_to_bytes(const gprelm_model* model, void** bytes, int64_t* size) {
  return c::create(bytes, [&] {
    *c::not_null(size, "size") = 0;
    const std::string all = c::not_null(model, "model")->model.to_bytes();
    void* copy = std::memcpy(::operator new(all.size()), all.data(), all.size());
    *size = std::ssize(all);
    return copy;
  });
}

void gprelm_bytes_free(void* bytes) { ::operator delete(bytes); }

gprelm_status gprelm_model_schema(const gprelm_model* model, gprelm_schema* result) {
  return c::guarded([&] {
    c::not_null(model, "model");
    *c::not_null(result, "result") = {model->inputs.data(), std::ssize(model->inputs),
                                      model->targets.data(), std::ssize(model->targets)};
  });
}

gprelm_status gprelm_model_text(const gprelm_model* model, const char* name, const char** result) {
  return c::create(result, [&] {
    return c::look_up(c::not_null(model, "model")->texts, name, "the text's name").c_str();
  });
}

gprelm_status gprelm_model_numbers(const gprelm_model* model, const char* name, double* values,
                                   int64_t size) {
  return c::guarded([&] {
    const std::span<double> room = c::span_of(values, size, "values");
    const std::vector<double>& numbers =
        c::look_up(c::not_null(model, "model")->numbers, name, "the number's name");
    if (numbers.size() != room.size()) {
      gprelm::detail::fail(gprelm::Error::Code::data, "{} has {} values, not {}", name,
                           numbers.size(), size);
    }
    std::ranges::copy(numbers, room.begin());
  });
}
