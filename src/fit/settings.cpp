#include "fit/settings.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "backend/elements.hpp"
#include "checks.hpp"
#include "fail.hpp"
#include "model/tensor_file.hpp"

namespace gprelm::detail {
namespace {

void check_random_layer(FitOptions& options) {
  const View& own = options.layer_weights;
  if (own.data != nullptr) {
    check_shape(own, "layer_weights", own.cols);
    if (own.device != host) fail(Code::option, "layer_weights must be in host memory");
    if (options.range) fail(Code::option, "range does not apply to a layer that you supply");
    if (options.hidden && *options.hidden != own.cols) {
      fail(Code::option, "hidden is {} but the supplied layer has {} nodes", *options.hidden,
           own.cols);
    }
    options.hidden = own.cols;
  }
  options.hidden = options.hidden.value_or(200);
  options.normalize = options.normalize.value_or(true);
  const auto [low, high] = options.range.value_or(std::array{0.0, 1.0});
  if (!(low <= high) || !Rule{}.allows(low) || !Rule{}.allows(high)) {
    fail(Code::option, "range is {},{}; give two finite numbers, the lower first", low, high);
  }
  options.range = {low, high};
}

void check_grown_layer(const FitOptions& options) {
  const auto refuse = [](bool given, std::string_view name) {
    if (given) fail(Code::option, "{} applies only to the random layer; set layer to random", name);
  };
  refuse(options.range.has_value(), "range");
  refuse(options.normalize.has_value(), "normalize");
  refuse(options.layer_weights.data != nullptr, "a supplied layer");
}

void complete_columns(std::vector<Column>& columns, const View& view, std::string_view name,
                      Index most) {
  const Index count = columns.empty() ? view.cols : std::ssize(columns);
  Index encoded = count;
  for (const Column& column : columns)
    encoded += std::max<Index>(std::ssize(column.categories) - 1, 0);
  if (count < 1 || encoded > most) {
    fail(Code::data, "{} has {} columns and categories; it needs 1 to {}", name, encoded, most);
  }
  columns.resize(static_cast<std::size_t>(count));
  for (Index number = 1; Column & column : columns) {
    if (column.name.empty()) column.name = fmt::format("{}{}", name, number);
    ++number;
    require_utf8(column.name);
    std::set<std::string_view> seen;
    for (const std::string& category : column.categories) {
      require_utf8(category);
      if (!seen.insert(category).second) {
        fail(Code::data, R"(column "{}" lists the category "{}" twice)", column.name, category);
      }
    }
    column = {.name = column.name, .categories = column.categories};
  }
}

}  // namespace

FitOptions with_defaults(FitOptions options) {
  const bool supplied = options.layer_weights.data != nullptr;
  options.layer = options.layer.value_or(supplied ? Layer::random : Layer::grown);
  const bool random = options.layer == Layer::random;
  options.scale = options.scale.value_or(random ? Scale::minmax : Scale::standard);
  if (random) {
    check_random_layer(options);
  } else {
    check_grown_layer(options);
  }
  if (options.hidden && (*options.hidden < 1 || *options.hidden > most_nodes)) {
    fail(Code::option, "hidden is {}; use 1 to {}", *options.hidden, most_nodes);
  }
  if (const auto sigma = options.sigma; sigma && !(*sigma >= 1e-50 && *sigma <= 1e50)) {
    fail(Code::option, "sigma is {}; the correlation method needs one from 1e-50 to 1e50", *sigma);
  }
  return options;
}

Schema complete_schema(Schema schema, const Rows& rows) {
  complete_columns(schema.inputs, rows.x, "x", most_inputs);
  complete_columns(schema.targets, rows.y, "y", most_outputs);
  for (const Column& target : schema.targets) {
    if (!target.categories.empty() && schema.targets.size() > 1) {
      fail(Code::data, "the target \"{}\" has classes, so it must be the only one", target.name);
    }
  }
  return schema;
}

}  // namespace gprelm::detail
