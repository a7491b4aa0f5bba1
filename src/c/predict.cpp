// Predictions, and the paper's matrices.

#include "model/predict.hpp"

#include <array>

#include "c/boundary.hpp"
#include "c/model.hpp"
#include "c/options.hpp"
#include "c/rows.hpp"

namespace gprelm::detail::c {
namespace {

/// No string, which would be destroyed before a host's exit handlers run.
thread_local std::array<char, 16> last_device{};

/// The caller's array for each quantity, or an empty one.
using Arrays = std::array<std::span<double>, GPRELM_QUANTILES + 1>;

Arrays arrays_of(std::span<const gprelm_output> outputs, Index rows) {
  Arrays arrays;
  for (Index number = 0; const auto& [quantity, values, size] : outputs) {
    if (quantity < GPRELM_MEAN || quantity >= std::ssize(arrays)) {
      refuse("outputs[{}] has quantity {}; use GPRELM_MEAN or one of its list", number, quantity);
    }
    if (!arrays[quantity].empty()) refuse("outputs[{}] repeats an earlier quantity", number);
    arrays[quantity] = span_of(values, size, "an output's array");
    // The C++ API checks the other sizes, but it would take an empty array as not wanted.
    const bool one_a_row = quantity == GPRELM_LABEL || quantity == GPRELM_NOVEL;
    if (rows >= 0 && (one_a_row ? size != rows : size < rows)) {
      fail(Code::data, "outputs[{}] has room for {} values, but x has {} rows", number, size, rows);
    }
    ++number;
  }
  return arrays;
}

AllOutputs outputs_of(const Arrays& arrays, int device, std::string& computed_on) {
  return {{.mean = arrays[GPRELM_MEAN],
           .deviation = arrays[GPRELM_DEVIATION],
           .lower = arrays[GPRELM_LOWER],
           .upper = arrays[GPRELM_UPPER],
           .probability = arrays[GPRELM_PROBABILITY],
           .function_deviation = arrays[GPRELM_FUNCTION_DEVIATION],
           .covariance = arrays[GPRELM_COVARIANCE],
           .gradient = arrays[GPRELM_GRADIENT],
           .device = device,
           .deviation_gradient = arrays[GPRELM_DEVIATION_GRADIENT],
           .draws = arrays[GPRELM_DRAWS],
           .quantiles = arrays[GPRELM_QUANTILES],
           .computed_on = &computed_on},
          arrays[GPRELM_LABEL],
          arrays[GPRELM_NOVEL]};
}

}  // namespace
}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

gprelm_status gprelm_predict(const gprelm_model* model, const gprelm_view* x,
                             const gprelm_options* options, const gprelm_output* outputs,
                             int64_t count) {
  return c::guarded([&] {
    const gprelm::View rows = c::view_of(*c::not_null(x, "x"), "x");
    const c::Arrays arrays = c::arrays_of(c::span_of(outputs, count, "outputs"), rows.rows);
    const gprelm_options& settings = c::or_defaults(options);
    std::string device;
    c::record_warnings(c::lines_of(gprelm::detail::predict_all(
        c::not_null(model, "model")->model, rows,
        c::outputs_of(arrays, settings.output_device, device), settings.predict)));
    c::last_device[device.copy(c::last_device.data(), c::last_device.size() - 1)] = '\0';
  });
}

const char* gprelm_last_device() { return c::last_device.data(); }

gprelm_status gprelm_hidden_layer(const gprelm_model* model, const gprelm_view* x,
                                  const gprelm_options* options, double* values, int64_t size) {
  return c::guarded([&] {
    const gprelm::Model& fitted = c::not_null(model, "model")->model;
    c::record_warnings(c::lines_of(fitted.hidden_layer(
        c::view_of(*c::not_null(x, "x"), "x"), c::span_of(values, size, "values"),
        c::or_defaults(options).output_device, c::or_defaults(options).predict.compute,
        c::or_defaults(options).predict.progress)));
  });
}

gprelm_status gprelm_kernel_matrix(const gprelm_model* model, const gprelm_view* x,
                                   const gprelm_view* y, const gprelm_options* options,
                                   double* values, int64_t size) {
  return c::guarded([&] {
    const gprelm::Model& fitted = c::not_null(model, "model")->model;
    const gprelm::View rows = c::view_of(*c::not_null(x, "x"), "x");
    c::record_warnings(c::lines_of(fitted.kernel_matrix(
        rows, y == nullptr ? rows : c::view_of(*y, "y"), c::span_of(values, size, "values"),
        c::or_defaults(options).output_device, c::or_defaults(options).predict.compute,
        c::or_defaults(options).predict.progress)));
  });
}
