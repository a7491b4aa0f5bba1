// Options from text. This only reads their spelling: the C++ API checks their ranges.

#include "c/options.hpp"

#include <algorithm>
#include <array>

#include "base/option_table.hpp"
#include "c/boundary.hpp"

namespace gprelm::detail::c {
namespace {

template <class Parse>
auto option_value(const Parse& parse, std::string_view name, std::string_view text) {
  try {
    return parse(text);
  } catch (const std::invalid_argument& expected) {
    fail(Code::option, "{} is \"{}\"; give {}", name, text, expected.what());
  }
}

template <class Enum>
Enum option_value(const Choice<Enum>& choice, std::string_view name, std::string_view text) {
  if (const std::optional<Enum> value = choice.find(text)) return *value;
  refuse_unknown(name, text, choice.words);
}

/// `host`, or a GPU's number.
int output_device_named(std::string_view text) {
  if (text == "cpu") return host;
  if (text == "cuda") return 0;
  constexpr std::string_view prefix = "cuda:";
  if (text.starts_with(prefix) && text.find('-') == std::string_view::npos) {
    if (const std::optional<int> gpu = from_all_chars<int>(text.substr(prefix.size()))) return *gpu;
  }
  fail(Code::option, "output_device is \"{}\"; use cpu, cuda or cuda:N", text);
}

/// Empty text takes the setting out of the grid again.
template <auto parse>
auto grid_list(std::string_view text) {
  return text.empty() ? decltype(list_of<parse>(text))() : list_of<parse>(text);
}

ProgressCallback callback_of(gprelm_progress progress, void* user) {
  if (progress == nullptr) return {};
  return [progress, user](const Progress& now) {
    std::array<char, 64> stage{};
    now.stage.copy(stage.data(), stage.size() - 1);
    return progress(user, stage.data(), now.done, now.total) == 0;
  };
}

/// One handle serves every call, so this sets the option in each struct that has it.
void set_option(gprelm_options* options, const char* given_name, std::string_view text) {
  const std::string_view name = not_null(given_name, "name");
  not_null(options, "options");
  std::vector<std::string_view> names;
  const auto set = [&](auto& field, const auto& parser, const Option& option) {
    if (option.name == name) field = option_value(parser, name, text);
    if (std::ranges::count(names, option.name) == 0) names.push_back(option.name);
  };
  for_each_option(options->fit, set);
  for_each_option(options->update, set);
  for_each_option(options->predict, set);
  ValidationOptions& validation = options->validation;
  set(validation.folds, parse_whole<Index>, {"folds"});
  set(validation.repeats, parse_whole<Index>, {"repeats"});
  set(validation.hidden, grid_list<parse_whole<Index>>, {"grid_hidden"});
  set(validation.sigma, grid_list<parse_number>, {"grid_sigma"});
  set(validation.lambda2, grid_list<parse_number>, {"grid_lambda2"});
  set(validation.degree, grid_list<parse_whole<Index>>, {"grid_degree"});
  names.emplace_back("output_device");
  if (name == names.back()) options->output_device = output_device_named(text);
  if (std::ranges::count(names, name) == 0) refuse_unknown("the option's name", name, names);
}

std::vector<Column> columns_of(const gprelm_column* first, Index count, std::string_view name) {
  std::vector<Column> columns;
  for (const gprelm_column& given : span_of(first, count, name)) {
    Column& column = columns.emplace_back();
    if (given.name != nullptr) column.name = given.name;
    for (const char* category : span_of(given.categories, given.category_count, "categories")) {
      column.categories.emplace_back(not_null(category, "a category"));
    }
  }
  return columns;
}

}  // namespace

const gprelm_options& or_defaults(const gprelm_options* options) {
  // It is never destroyed, for another thread may be in a call as the process ends.
  static const gprelm_options& defaults = *new gprelm_options;
  return options == nullptr ? defaults : *options;
}

}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

gprelm_status gprelm_options_create(gprelm_options** result) {
  return c::create(result, [] { return new gprelm_options; });
}

void gprelm_options_free(gprelm_options* options) { delete options; }

gprelm_status gprelm_options_set(gprelm_options* options, const char* name, const char* value) {
  return c::guarded([&] { c::set_option(options, name, c::not_null(value, "value")); });
}

gprelm_status gprelm_options_set_number(gprelm_options* options, const char* name, double value) {
  // The shortest text that reads back as the same double.
  return c::guarded([&] { c::set_option(options, name, fmt::format("{}", value)); });
}

gprelm_status gprelm_options_set_schema(gprelm_options* options, const gprelm_schema* schema) {
  return c::guarded([&] {
    c::not_null(options, "options");
    c::not_null(schema, "schema");
    options->fit.schema = {c::columns_of(schema->inputs, schema->input_count, "inputs"),
                           c::columns_of(schema->targets, schema->target_count, "targets")};
  });
}

gprelm_status gprelm_options_set_progress(gprelm_options* options, gprelm_progress progress,
                                          void* user) {
  return c::guarded([&] {
    c::not_null(options, "options");
    options->fit.progress = options->update.progress = options->predict.progress =
        c::callback_of(progress, user);
  });
}
