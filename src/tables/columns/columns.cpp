#include "tables/columns/columns.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

using Positions = std::vector<std::size_t>;

/// Finds a header's columns by name: as spelled, or else in any letter case.
class NameIndex {
 public:
  explicit NameIndex(const Header& header) : header_(header), exact_(sorted(header.names)) {}

  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const {
    if (const auto column = search(exact_, header_.names, name, name)) return column;
    if (lower_names_.empty()) {
      for (const std::string& each : header_.names) lower_names_.push_back(lowercase(each));
      folded_ = sorted(lower_names_);
    }
    return search(folded_, lower_names_, lowercase(name), name);
  }

  [[nodiscard]] std::size_t require(const std::string& name) const {
    if (const auto column = find(name)) return *column;
    fail(Code::data, "{} has no column {}; {}", header_.file, quote(name), listing());
  }

  [[nodiscard]] Positions require(std::span<const Column> columns) const {
    Positions found;
    for (const Column& column : columns) found.push_back(require(column.name));
    return found;
  }

  [[nodiscard]] std::string listing() const {
    const std::size_t count = header_.names.size();
    if (!header_.named) {
      return fmt::format("it has {} columns and no header (--header LINE names one)", count);
    }
    constexpr std::size_t most = 12;
    std::string text = fmt::format("its {} columns are", count);
    for (std::size_t i = 0; i < std::min(count, most); ++i) {
      text += (i == 0 ? " " : ", ") + quote(header_.names[i]);
    }
    return text + (count > most ? ", ..." : "");
  }

 private:
  /// Hashes and their columns, in order. Unlike a hash table's nodes, those of the widest table
  /// stay in the cache.
  using Keys = std::vector<std::pair<std::size_t, std::size_t>>;

  static Keys sorted(std::span<const std::string> names) {
    Keys keys;
    keys.reserve(names.size());
    for (const std::string& name : names)
      keys.emplace_back(std::hash<std::string>()(name), keys.size());
    std::ranges::sort(keys);
    return keys;
  }

  [[nodiscard]] std::optional<std::size_t> search(const Keys& keys,
                                                  std::span<const std::string> names,
                                                  const std::string& key,
                                                  const std::string& name) const {
    std::optional<std::size_t> found;
    const std::size_t hash = std::hash<std::string>()(key);
    for (const auto& [same, column] :
         std::ranges::equal_range(keys, hash, {}, &Keys::value_type::first)) {
      if (names[column] != key) continue;
      if (found) {
        fail(Code::data, "{}: columns {} and {} are both named {}; rename one", header_.file,
             *found + 1, column + 1, quote(name));
      }
      found = column;
    }
    return found;
  }

  const Header& header_;
  Keys exact_;
  mutable std::vector<std::string> lower_names_;  ///< Made when first needed, with `folded_`.
  mutable Keys folded_;
};

/// The position that a number from 1 stands for.
std::optional<std::size_t> to_position(std::string_view text) {
  const std::size_t number = to_count(text).value_or(0);
  return number > 0 ? std::optional(number - 1) : std::nullopt;
}

/// The parts that the options give. Every other column is an input.
Roles given_roles(const Header& header, const ColumnOptions& options) {
  std::vector<std::string_view> claims(header.names.size());
  const auto claim = [&](std::string_view option, std::span<const std::string> given) {
    const Positions columns = find_columns(header, option, given);
    for (const std::size_t column : columns) {
      if (!claims[column].empty()) {
        fail(Code::option, "{} is given to {} and again to {}", header.describe(column),
             claims[column], option);
      }
      claims[column] = option;
    }
    return columns;
  };
  Roles roles{.targets = claim("--target", options.targets)};
  claim("--ignore", options.ignored);
  if (options.weight) roles.weight = claim("--weight-column", {&*options.weight, 1}).front();
  if (options.group) roles.group = claim("--group", {&*options.group, 1}).front();
  if (options.time) roles.time = claim("--time", {&*options.time, 1}).front();
  for (std::size_t column = 0; column < claims.size(); ++column) {
    if (claims[column].empty()) roles.inputs.push_back(column);
  }
  return roles;
}

/// Keeps to the targets and inputs that the format declares, except where the options say
/// otherwise.
void follow_declarations(const Header& header, Roles& roles, const Messages& messages) {
  const auto flags = [&](const Positions& columns) {
    std::vector<bool> flagged(header.names.size());
    for (const std::size_t column : columns) flagged[column] = true;
    return flagged;
  };
  const std::vector<bool> is_target = flags(header.targets);
  const std::vector<bool> is_input = flags(header.inputs);
  const bool given = !roles.targets.empty();
  Positions inputs;
  for (const std::size_t column : roles.inputs) {
    const bool input = is_input[column] || header.inputs.empty();
    // Without declared targets, they are whatever is not an input.
    if (!given && (header.targets.empty() ? !input : is_target[column])) {
      roles.targets.push_back(column);
    } else if (input) {
      inputs.push_back(column);
    } else {
      messages.note(fmt::format("{}: left out {}, which is not among its @inputs", header.file,
                                header.describe(column)));
    }
  }
  roles.inputs = std::move(inputs);
}

/// Where these columns were in a training file without a header, which their names record.
std::optional<Positions> recorded_positions(std::span<const Column> columns) {
  constexpr std::string_view prefix = "column";
  Positions positions;
  for (const Column& column : columns) {
    if (!column.name.starts_with(prefix)) return {};
    const auto position = to_position(std::string_view(column.name).substr(prefix.size()));
    if (!position) return {};
    positions.push_back(*position);
  }
  return positions;
}

/// The roles in a table that is laid out as the training file was, with or without its targets.
std::optional<Roles> recorded_roles(std::size_t width, const Schema& schema) {
  auto inputs = recorded_positions(schema.inputs);
  const auto targets = recorded_positions(schema.targets);
  if (!inputs || !targets) return {};
  const std::size_t full = std::max(std::ranges::max(*inputs), std::ranges::max(*targets)) + 1;
  if (width == full || (width > full && width == remembered_in(schema.metadata).width))
    return Roles{*inputs, *targets};
  if (width + targets->size() != full) return {};
  for (std::size_t& input : *inputs) {
    input -= std::ranges::count_if(*targets, [&](std::size_t target) { return target < input; });
  }
  return Roles{*inputs};
}

Roles roles_by_position(const Header& header, const Schema& schema, Roles roles) {
  const std::size_t width = header.names.size();
  if (roles.inputs.size() == width) {
    if (const auto recorded = recorded_roles(width, schema)) return *recorded;
  }
  const std::size_t inputs = schema.inputs.size();
  if (header.row_names) std::erase(roles.inputs, 0);
  for (std::size_t i = 0; i < header.spare && roles.inputs.size() < inputs; ++i) {
    roles.inputs.push_back(width + i);
  }
  if (roles.targets.empty() && roles.inputs.size() == inputs + schema.targets.size()) {
    roles.targets.assign(roles.inputs.begin() + std::ssize(schema.inputs), roles.inputs.end());
    roles.inputs.resize(inputs);
  }
  if (roles.inputs.size() != inputs) {
    fail(Code::data,
         "{} has {}, but the model takes {} and {}; give it a header, or --ignore extra columns",
         header.file, count_of(std::ssize(header.names), "column"),
         count_of(std::ssize(schema.inputs), "input"),
         count_of(std::ssize(schema.targets), "target"));
  }
  return roles;
}

/// Whether the model's inputs have only the names that a fit makes up.
bool is_unnamed(const Schema& schema) {
  if (recorded_positions(schema.inputs)) return true;
  for (std::size_t place = 0; place < schema.inputs.size(); ++place) {
    // The second is how pandas names a column that has no name.
    const std::string& name = schema.inputs[place].name;
    if (name != fmt::format("x{}", place + 1) && name != fmt::to_string(place)) return false;
  }
  return true;
}

}  // namespace

std::vector<std::size_t> Roles::columns() const {
  Positions all = inputs;
  all.insert(all.end(), targets.begin(), targets.end());
  for (const auto& column : {weight, group, time}) {
    if (column) all.push_back(*column);
  }
  all.insert(all.end(), kept.begin(), kept.end());
  return all;
}

std::vector<std::size_t> find_columns(const Header& header, std::string_view option,
                                      std::span<const std::string> given) {
  if (given.empty()) return {};
  const NameIndex index(header);
  Positions columns;
  for (const std::string& text : given) {
    std::optional<std::size_t> column = index.find(text);
    if (!column) column = to_position(text);
    if (!column || *column >= header.names.size()) {
      fail(Code::option, "{} {}: {} has no such column; {}", option, quote(text), header.file,
           index.listing());
    }
    columns.push_back(*column);
  }
  return columns;
}

Roles choose_roles(const Header& header, const ColumnOptions& options, const Messages& messages) {
  Roles roles = given_roles(header, options);
  follow_declarations(header, roles, messages);
  if (header.row_names && std::erase(roles.inputs, 0) > 0) {
    messages.note(fmt::format("{}: left out column 1, which names the rows", header.file));
  }
  if (roles.targets.empty() && !roles.inputs.empty()) {
    roles.targets.push_back(roles.inputs.back());
    roles.inputs.pop_back();
  }
  if (roles.inputs.empty()) {
    fail(Code::data, "{}: a fit needs a target and at least one input, but the table has {}{}",
         header.file, count_of(std::ssize(header.names), "column"),
         header.names.size() == 1 ? "; if it has more, give --delimiter" : ", with none to spare");
  }
  // A model finds its columns by name, so each name must lead to one.
  repeat_roles(header, header, roles);
  return roles;
}

Roles repeat_roles(const Header& header, const Header& first, const Roles& roles) {
  // A LIBSVM file takes the names that the first file has, or was given, but not its order.
  if (!header.named ||
      (!first.named && header.names.front() != first.names[roles.targets.front()])) {
    if (header.names.size() == first.names.size()) return roles;
    fail(Code::data, "{} has {}, but {} has {}", header.file,
         count_of(std::ssize(header.names), "column"), first.file, first.names.size());
  }
  const NameIndex index(header);
  Roles found = roles;
  const auto relocate = [&](std::size_t& column) { column = index.require(first.names[column]); };
  std::ranges::for_each(found.inputs, relocate);
  std::ranges::for_each(found.targets, relocate);
  for (auto* column : {&found.weight, &found.group, &found.time}) {
    if (*column) relocate(**column);
  }
  return found;
}

Roles match_roles(const Header& header, const Schema& schema, const ColumnOptions& options,
                  bool with_targets, const Messages& messages) {
  Roles roles = given_roles(header, options);
  const NameIndex index(header);
  const auto is_there = [&](const Column& input) { return index.find(input.name).has_value(); };
  if (header.named && (!is_unnamed(schema) || std::ranges::any_of(schema.inputs, is_there))) {
    roles.inputs = index.require(schema.inputs);
    if (with_targets && roles.targets.empty()) roles.targets = index.require(schema.targets);
  } else {
    if (header.named || !is_unnamed(schema)) {
      messages.note(fmt::format("{}: took the columns by position, as {} no names for them",
                                header.file, header.named ? "the model has" : "the file has"));
    }
    roles = roles_by_position(header, schema, roles);
  }
  if (!with_targets)
    return {.inputs = roles.inputs, .kept = find_columns(header, "--keep", options.kept)};
  if (roles.targets.size() != schema.targets.size()) {
    fail(Code::data, "{}: the model needs {} beside the inputs, but there {} {}", header.file,
         count_of(std::ssize(schema.targets), "target column"),
         roles.targets.size() == 1 ? "is" : "are", roles.targets.size());
  }
  return roles;
}

void recall_roles(const Header& header, const Schema& schema, const ColumnOptions& options,
                  bool structured, Roles& roles, const Messages& messages) {
  const Reading remembered = remembered_in(schema.metadata);
  const auto recall = [&](const std::string& name, std::optional<std::size_t>& role,
                          const char* what, const char* option) {
    if (name.empty() || role) return;
    // A position means the same only in a table of the same layout.
    const bool comparable = remembered.width == 0 || remembered.width == header.names.size();
    const auto column = comparable ? NameIndex(header).find(name) : std::nullopt;
    if (column &&
        std::ranges::count(find_columns(header, "--ignore", options.ignored), *column) > 0)
      return;
    if (column && std::ranges::count(roles.columns(), *column) == 0) {
      role = column;
      messages.note(fmt::format("{}: took {} for the {}, as the fit did", header.file,
                                header.describe(*column), what));
      return;
    }
    const std::string text = fmt::format(
        "{}: the fit took its {} from {}, but these rows go without; if they have "
        "them, give {}",
        header.file, what, quote(name), option);
    structured ? messages.warn(text) : messages.note(text);
  };
  recall(remembered.weight, roles.weight, "weights", "--weight-column");
  if (!structured) return;
  recall(remembered.group, roles.group, "groups", "--group");
  recall(remembered.time, roles.time, "times", "--time");
}

std::vector<std::string> names_of(std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace gprelm::tables
