#include <algorithm>
#include <array>
#include <cstdint>

#include "c/boundary.hpp"
#include "c/model.hpp"
#include "c/options.hpp"

namespace gprelm::detail::c {
namespace {

/// The caller's array for each quantity, or an empty one.
using Arrays = std::array<std::span<double>, GPRELM_GRADIENT + 1>;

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

void predict(const Model& model, const View& x, const Arrays& arrays,
             const PredictOptions& options) {
  std::vector<Index> label(arrays[GPRELM_LABEL].size());
  std::vector<std::uint8_t> novel(arrays[GPRELM_NOVEL].size());
  const Outputs outputs{.mean = arrays[GPRELM_MEAN],
                        .deviation = arrays[GPRELM_DEVIATION],
                        .lower = arrays[GPRELM_LOWER],
                        .upper = arrays[GPRELM_UPPER],
                        .label = label,
                        .probability = arrays[GPRELM_PROBABILITY],
                        .novel = novel,
                        .function_deviation = arrays[GPRELM_FUNCTION_DEVIATION],
                        .covariance = arrays[GPRELM_COVARIANCE],
                        .gradient = arrays[GPRELM_GRADIENT]};
  record_warnings(lines_of(model.predict(x, outputs, options)));
  std::ranges::copy(label, arrays[GPRELM_LABEL].begin());
  std::ranges::copy(novel, arrays[GPRELM_NOVEL].begin());
}

}  // namespace
}  // namespace gprelm::detail::c

gprelm_status gprelm_predict(const gprelm_model* model, const gprelm_view* x,
                             const gprelm_options* options, const gprelm_output* outputs,
                             int64_t count) {
  namespace c = gprelm::detail::c;
  return c::guarded([&] {
    const gprelm::View rows = c::view_of(*c::not_null(x, "x"), "x");
    c::predict(c::not_null(model, "model")->model, rows,
               c::arrays_of(c::span_of(outputs, count, "outputs"), rows.rows),
               c::predict_options(options));
  });
}
