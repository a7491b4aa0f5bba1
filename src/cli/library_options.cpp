#include "cli/library_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/option_table.hpp"
#include "cli/messages.hpp"
#include "cli/option_values.hpp"

namespace gprelm::cli {
namespace {

using detail::Heading;
using detail::Option;

Group group_of(const Group& command, const Option& option) {
  if (option.heading == Heading::model) return command.under(model_heading);
  return option.heading == Heading::computing ? command.under("Computing") : command;
}

std::string flag_of(const Option& option) {
  std::string flag = fmt::format("--{}", option.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

template <class T, class Parse>
void add_option(const Group& command, T& field, const Parse& parse, const Option& option) {
  if (option.heading == Heading::none) return;
  group_of(command, option)
      .value(flag_of(option), std::string(option.value), field, parse, std::string(option.help));
}

template <class T, class Enum>
void add_option(const Group& command, T& field, const detail::Choice<Enum>& choice,
                const Option& option) {
  if (option.heading == Heading::none) return;
  std::vector<std::pair<std::string, Enum>> meanings;
  meanings.reserve(choice.words.size());
  for (const std::string_view word : choice.words) meanings.emplace_back(word, *choice.find(word));
  group_of(command, option).choice(flag_of(option), field, meanings, std::string(option.help));
}

template <class Options>
void add_every_option(const Group& command, Options& options) {
  detail::for_each_option(options, [&](auto& field, const auto& parser, const Option& option) {
    add_option(command, field, parser, option);
  });
}

/// Adds the option if it is one of the grid's, and says whether it is.
bool add_to_grid(const Group& command, Grid& grid, bool lists, const Option& option) {
  const auto add = [&](std::string_view name, auto& target, auto parse) {
    if (name != option.name) return false;
    const auto checked = [parse, lists](std::string_view text) {
      auto values = parse(text);
      detail::expect_text(lists || values.size() <= 1, "one value; only cv takes lists");
      return values;
    };
    // In the help, "S|auto" becomes "S,...|auto".
    std::string value(option.value);
    if (lists) value.insert(std::min(value.find('|'), value.size()), ",...");
    add_option(command, target, checked, {option.name, option.heading, value, option.help});
    return true;
  };
  return add("hidden", grid.hidden, parse_layers) ||
         add("sigma", grid.sigma, parse_numbers_or_auto) ||
         add("lambda2", grid.lambda2, parse_numbers_or_auto) ||
         add("degree", grid.degree, parse_counts);
}

}  // namespace

void add_options(const Group& command, Compute& compute) { add_every_option(command, compute); }

void add_options(const Group& command, UpdateOptions& options) {
  add_every_option(command, options);
}

void add_options(const Group& command, PredictOptions& options) {
  add_every_option(command, options);
}

void add_options(const Group& command, FitOptions& options, Grid& grid, bool lists) {
  detail::for_each_option(options, [&](auto& field, const auto& parser, const Option& option) {
    if (!add_to_grid(command, grid, lists, option)) add_option(command, field, parser, option);
  });
}

ValidationOptions with_grid(ValidationOptions options, const Grid& grid) {
  options.sigma = grid.sigma;
  options.lambda2 = grid.lambda2.value_or(std::vector<double>());
  options.degree = grid.degree;
  if (grid.lambda2 && options.fit.method != Method::rbf) {
    fail(Code::option, "--lambda2 applies only to --method rbf");
  }
  for (const std::vector<Index>& layers : grid.hidden) {
    if (layers.size() == 1) {
      options.hidden.push_back(layers.front());
    } else if (grid.hidden.size() == 1) {
      options.fit.layers = layers;
    } else {
      fail(Code::option, "--hidden: give a stack such as {} by itself, not in a list",
           fmt::join(layers, "x"));
    }
  }
  return options;
}

FitOptions only_point(const ValidationOptions& grid) {
  FitOptions options = grid.fit;
  if (!grid.hidden.empty()) options.hidden = grid.hidden.front();
  if (!grid.sigma.empty()) options.sigma = grid.sigma.front();
  if (!grid.lambda2.empty()) options.lambda2 = grid.lambda2.front();
  if (!grid.degree.empty()) options.degree = grid.degree.front();
  return options;
}

}  // namespace gprelm::cli
