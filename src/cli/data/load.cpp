#include "cli/data/load.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "cli/data/categories.hpp"
#include "cli/messages.hpp"

namespace gprelm::cli {
namespace {

using Part = std::vector<Cells> Frame::*;

/// More than this in a column of text are likelier to be names or remarks.
constexpr std::size_t most_categories = 1000;

/// What the options say of each input's kind, then of each target's.
std::vector<Request> training_requests(const Header& header, const Roles& roles,
                                       const DataOptions& options) {
  const auto found = find_columns(header, "--categorical", options.columns.categorical);
  const std::set<std::size_t> categorical(found.begin(), found.end());
  std::vector<Request> requests;
  requests.reserve(roles.inputs.size() + roles.targets.size());
  for (const std::size_t column : roles.inputs) {
    requests.push_back({column, categorical.contains(column) ? Kind::category : Kind::unknown,
                        fmt::format("; for a column that is not numeric, give --categorical {0} "
                                    "or --ignore {0}",
                                    column + 1)});
  }
  for (const std::size_t column : roles.targets) {
    Kind kind = categorical.contains(column) ? Kind::category : Kind::unknown;
    if (options.task == Task::regression && kind == Kind::category) {
      fail(Code::option, "--task regression needs a numeric target, not a --categorical one");
    }
    if (options.task) kind = options.task == Task::regression ? Kind::number : Kind::category;
    requests.push_back({column, kind, "; for a target of labels, give --task classification"});
  }
  return requests;
}

/// Makes later files keep to the kinds that this one shows.
void settle_kinds(const Frame& frame, std::span<Request> requests) {
  auto request = requests.begin();
  for (const Part part : {&Frame::inputs, &Frame::targets}) {
    for (const Cells& cells : frame.*part) {
      if (request->kind == Kind::unknown) request->kind = cells.kind;
      ++request;
    }
  }
}

/// One column over all the files.
struct Survey {
  Column column{};
  Index present = 0;

  [[nodiscard]] bool all_distinct() const { return std::ssize(column.categories) == present; }
};

Survey survey(std::span<const Frame> frames, Part part, std::size_t i, const std::string& name) {
  std::vector<std::string> spellings;
  Index present = 0;
  for (const Frame& frame : frames) {
    const Cells& cells = (frame.*part)[i];
    spellings.insert(spellings.end(), cells.spellings.begin(), cells.spellings.end());
    present += cells.present;
  }
  return {{.name = name, .categories = sorted_categories(std::move(spellings))}, present};
}

/// Gives every file the column's codes, and points out categories that may be misspelled.
void adopt(std::span<Frame> frames, Part part, std::size_t i, const Column& column) {
  if (column.categories.empty()) return;
  std::vector<Index> rows(column.categories.size());
  for (Frame& frame : frames) {
    Cells& cells = (frame.*part)[i];
    recode(cells, column);
    for (const double code : cells.values) {
      if (!std::isnan(code)) ++rows[static_cast<std::size_t>(code)];
    }
  }
  warn_of_lookalikes(column);
  note_lone_categories(column, rows);
}

/// Fills the schema's inputs, and drops the columns that nothing can be learned from.
void learn_inputs(TrainingData& data, const Header& header, std::span<const Request> requests) {
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::size_t position = requests[i].column;
    Survey found = survey(data.frames, &Frame::inputs, i, header.names[position]);
    if (found.present == 0 || (found.all_distinct() && requests[i].kind == Kind::unknown)) {
      note(fmt::format("{}: left out {}, which has {}", header.file, header.describe(position),
                       found.present == 0 ? "no values" : "different text in every row"));
      continue;
    }
    if (found.column.categories.size() > most_categories && requests[i].kind == Kind::unknown) {
      fail(Code::data,
           "{0}: {1} has {2} different texts, and each would become an input; give --ignore {3}, "
           "or --categorical {3} if that is meant",
           header.file, header.describe(position), found.column.categories.size(), position + 1);
    }
    adopt(data.frames, &Frame::inputs, i, found.column);
    for (Frame& frame : data.frames) {
      std::swap(frame.inputs[data.schema.inputs.size()], frame.inputs[i]);
    }
    data.schema.inputs.push_back(std::move(found.column));
  }
  if (data.schema.inputs.empty()) fail(Code::data, "{}: no input column is left", header.file);
  for (Frame& frame : data.frames) frame.inputs.resize(data.schema.inputs.size());
}

void learn_targets(TrainingData& data, const Header& header, std::span<const Request> requests) {
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const std::size_t position = requests[i].column;
    Survey found = survey(data.frames, &Frame::targets, i, header.names[position]);
    if (found.present == 0 || (found.all_distinct() && requests[i].kind == Kind::unknown)) {
      fail(Code::data, "{}: the target, {}, has {}; choose another with --target", header.file,
           header.describe(position),
           found.present == 0 ? "no values" : "different text in every row");
    }
    if (!found.column.categories.empty() && requests.size() > 1) {
      fail(Code::option, "{} holds classes, so it must be the only --target",
           header.describe(position));
    }
    adopt(data.frames, &Frame::targets, i, found.column);
    data.schema.targets.push_back(std::move(found.column));
  }
}

void count_unlabelled(std::span<const Frame> frames, const std::string& file) {
  Index rows = 0;
  Index labelled = 0;
  for (const Frame& frame : frames) {
    rows += frame.rows();
    const Index step = chunk_rows_for(1);
    for (Index first = 0; first < frame.rows(); first += step) {
      labelled += std::ssize(frame.labelled_rows(first, std::min(first + step, frame.rows())));
    }
  }
  if (labelled == 0) fail(Code::data, "{}: no row has a value for every target", file);
  if (labelled < rows) {
    note(fmt::format("left out {} with no target", count_of(rows - labelled, "row")));
  }
}

void hint_at_classes(const TrainingData& data) {
  constexpr std::size_t most_classes = 10;
  std::set<double> values;
  Index rows = 0;
  for (const Frame& frame : data.frames) {
    const View target = frame.targets.front().view();
    for (Index row = 0; row < target.rows; ++row, ++rows) {
      const double value = value_at(target, row);
      if (std::isnan(value)) continue;
      values.insert(value);
      if (value != std::round(value) || values.size() > most_classes) return;
    }
  }
  if (values.size() < 2 || rows < 3 * std::ssize(values)) return;
  note(
      fmt::format("the target {} has only {} values, all whole numbers; if they are classes, give "
                  "--task classification",
                  quote(data.schema.targets.front().name), values.size()));
}

}  // namespace

TrainingData load_training_data(std::span<const std::string> paths, const DataOptions& options) {
  auto table = open_table(paths.front(), options.dialect);
  const Header header = table->header();
  const Roles roles = choose_roles(header, options.columns);
  const std::vector<Request> requests = training_requests(header, roles, options);

  TrainingData data;
  std::vector<Request> settled = requests;
  for (const std::string& path : paths) {
    if (!data.frames.empty()) table = open_table(path, options.dialect, header.names);
    data.frames.push_back(
        read_frame(*table, repeat_roles(table->header(), header, roles), settled));
    settle_kinds(data.frames.back(), settled);
  }
  learn_targets(data, header, std::span(requests).last(roles.targets.size()));
  learn_inputs(data, header, std::span(requests).first(roles.inputs.size()));
  count_unlabelled(data.frames, header.file);
  if (!options.task && roles.targets.size() == 1 && !data.schema.classifies()) {
    hint_at_classes(data);
  }
  return data;
}

Frame load_for_model(const std::string& path, const DataOptions& options, const Schema& schema,
                     Use use) {
  const bool with_targets = use != Use::predict;
  const auto table = open_table(path, options.dialect, names_of(schema.inputs));
  const Roles roles = match_roles(table->header(), schema, options.columns, with_targets);
  std::vector<Request> requests;
  for (const auto* columns : {&schema.inputs, &schema.targets}) {
    for (const Column& column : *columns) {
      requests.push_back({.kind = column.categories.empty() ? Kind::number : Kind::category});
    }
  }
  Frame frame = read_frame(*table, roles, std::move(requests));
  Index missing = 0;
  for (std::size_t i = 0; i < frame.inputs.size(); ++i) {
    recode(frame.inputs[i], schema.inputs[i]);
    missing += frame.rows() - frame.inputs[i].present;
  }
  if (missing > 0) note(fmt::format("filled in {}", count_of(missing, "missing value")));
  if (with_targets) {
    recode(frame.targets.front(), schema.targets.front(), use == Use::update);
    count_unlabelled({&frame, 1}, table->header().file);
  }
  return frame;
}

Frame load_matrix(const std::string& path) {
  const auto table = open_table(path, {.header_line = 0});
  Roles roles{.inputs = std::vector<std::size_t>(table->header().names.size())};
  std::iota(roles.inputs.begin(), roles.inputs.end(), 0);
  const Request request{.kind = Kind::number, .remedy = "; this file takes no header"};
  return read_frame(*table, roles, std::vector(roles.inputs.size(), request));
}

}  // namespace gprelm::cli
