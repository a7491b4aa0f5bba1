#include "tables/columns/load.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "tables/columns/categories.hpp"
#include "tables/columns/row_store.hpp"
#include "tables/columns/table_queue.hpp"
#include "tables/messages.hpp"

namespace gprelm::tables {
namespace {

/// With what the options say of each input's kind, then of each target's.
RowReader training_reader(const Header& header, const Roles& roles, const DataOptions& options,
                          const Messages& messages) {
  const auto found = find_columns(header, "--categorical", options.columns.categorical);
  const std::set<std::size_t> categorical(found.begin(), found.end());
  std::vector<Request> requests;
  requests.reserve(roles.inputs.size() + roles.targets.size());
  for (const std::size_t column : roles.inputs) {
    requests.push_back(
        {.kind = categorical.contains(column) ? Kind::category : Kind::unknown,
         .remedy = "; for a column that is not numeric, give --categorical {0} or --ignore {0}",
         .as_effects = options.effects});
  }
  for (const std::size_t column : roles.targets) {
    Kind kind = categorical.contains(column) ? Kind::category : Kind::unknown;
    if (options.task == Task::regression && kind == Kind::category) {
      fail(Code::option, "--task regression needs a numeric target, not a --categorical one");
    }
    if (options.task) kind = options.task == Task::regression ? Kind::number : Kind::category;
    requests.push_back({kind, "; for a target of labels, give --task classification"});
  }
  return {roles.shape(), std::move(requests), options.dialect, {}, options.threads, messages};
}

/// What the first file leads us to expect of the others.
Expected expected_from(const Header& header, const Roles& roles) {
  Expected expected;
  std::vector<bool> is_target(header.names.size());
  for (const std::size_t column : roles.targets) is_target[column] = true;
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    (is_target[column] ? expected.targets : expected.inputs).push_back(header.names[column]);
  }
  return expected;
}

/// After the first table has been read.
Reading reading_of(const Header& header, const Roles& roles, const Dialect& dialect,
                   const RowReader& reader) {
  const auto name = [&](std::optional<std::size_t> column) {
    return column ? header.names[*column] : std::string();
  };
  return {header.delimiter,  reader.notation(), reader.date_order(),
          dialect.encoding,  dialect.missing,   name(roles.weight),
          name(roles.group), name(roles.time),  header.named ? 0 : header.names.size()};
}

/// Why nothing can be learned from one of the reader's columns, if so.
const char* why_useless(const RowReader& reader, std::size_t i) {
  if (i < reader.shape().inputs &&
      (reader.missing(i) == reader.rows() || reader.kind(i) == Kind::unknown))
    return "no values";
  const Labels* labels = reader.labels(i);
  if (labels == nullptr || reader.request(i).kind != Kind::unknown) return nullptr;
  if (labels->identifiers) {
    return reader.request(i).as_effects ? "different text in each of its first 1,000,000 rows"
                                        : "different text in each of its first 10,000 rows";
  }
  const bool classes = labels->declared && i >= reader.shape().inputs;
  return labels->all_distinct() && !classes ? "different text in every row" : nullptr;
}

Column learn_column(const RowReader& reader, std::size_t i, const std::string& name,
                    Coding& coding) {
  Column column{.name = name, .date = reader.kind(i) == Kind::date};
  if (const Labels* labels = reader.labels(i)) {
    coding.codes.emplace_back(i, sort_categories(*labels, column, reader.messages()));
  }
  return column;
}

/// Leaves out the columns that nothing can be learned from.
std::vector<Column> learn_inputs(const RowReader& reader, const Header& header, const Roles& roles,
                                 Coding& coding) {
  std::vector<Column> inputs;
  inputs.reserve(roles.inputs.size());
  for (std::size_t i = 0; i < roles.inputs.size(); ++i) {
    const std::size_t position = roles.inputs[i];
    if (const char* reason = why_useless(reader, i)) {
      reader.messages().note(fmt::format("{}: left out {}, which has {}", header.file,
                                         header.describe(position), reason));
    } else {
      inputs.push_back(learn_column(reader, i, header.names[position], coding));
      coding.kept_inputs.push_back(i);
    }
  }
  if (inputs.empty()) fail(Code::data, "{}: no input column is left", header.file);
  if (inputs.size() == roles.inputs.size()) coding.kept_inputs.clear();
  return inputs;
}

std::vector<Column> learn_targets(const RowReader& reader, const Header& header, const Roles& roles,
                                  Coding& coding) {
  std::vector<Column> targets;
  for (const std::size_t position : roles.targets) {
    const std::size_t i = roles.inputs.size() + targets.size();
    if (const char* reason = why_useless(reader, i)) {
      fail(Code::data, "{}: the target, {}, has {}; choose another with --target", header.file,
           header.describe(position), reason);
    }
    if (reader.labels(i) != nullptr && roles.targets.size() > 1) {
      fail(Code::option, "{} holds classes, so it must be the only --target",
           header.describe(position));
    }
    const Labels* labels = reader.labels(i);
    if (const auto example = labels != nullptr && reader.request(i).kind == Kind::category
                                 ? doubt_classes(labels->texts())
                                 : std::nullopt) {
      reader.messages().warn(fmt::format(
          "the target's {} classes look like measurements, such as {}; if they are, make them "
          "plain numbers and give --task regression",
          labels->entries.size(), quote(*example)));
    }
    targets.push_back(learn_column(reader, i, header.names[position], coding));
  }
  return targets;
}

/// Tells whether the first target's numbers look like the codes of classes.
class ClassHint {
 public:
  void watch(std::span<const double> values, const Shape& shape) {
    for (std::size_t at = shape.inputs; at < values.size() && likely_; at += shape.width()) {
      seen_.insert(values[at]);
      likely_ = values[at] == std::round(values[at]) && seen_.size() <= 10;
    }
  }

  void give(const Column& target, Index rows, const Messages& messages) const {
    if (!likely_ || seen_.size() < 2 || rows < 3 * std::ssize(seen_)) return;
    messages.note(fmt::format(
        "the target {} has only {} values, all whole numbers; if they are classes, give --task "
        "classification",
        quote(target.name), seen_.size()));
  }

 private:
  std::set<double> seen_;
  bool likely_ = true;
};

}  // namespace

TrainingData load_training_data(std::span<const std::string> paths, const DataOptions& options,
                                const Messages& messages) {
  TableQueue queue(paths, options.dialect, messages);
  const std::unique_ptr<Table> first = queue.next({});
  if (!first) refuse_empty_table(paths.front());
  // Only all the files together show the columns of open-ended ones.
  std::vector<std::unique_ptr<Table>> opened;
  while (auto table = first->header().open_ended ? queue.next({}) : nullptr) {
    first->widen(*opened.emplace_back(std::move(table)));
  }
  const Header& header = first->header();
  const Roles roles = choose_roles(header, options.columns, messages);
  RowReader reader = training_reader(header, roles, options, messages);
  ClassHint hint;
  RowStore store(reader,
                 [&](std::span<const double> values) { hint.watch(values, reader.shape()); });
  store.add(*first, roles);
  const Reading reading = reading_of(header, roles, options.dialect, reader);
  const auto record = [&](std::unique_ptr<Table> table) {
    store.add(*table, repeat_roles(table->header(), header, roles));
  };
  for (std::unique_ptr<Table>& table : opened) {
    table->widen(*first);
    record(std::move(table));
  }
  const Expected expected = paths.size() > 1 ? expected_from(header, roles) : Expected{};
  while (std::unique_ptr<Table> table = queue.next(expected)) record(std::move(table));

  count_unlabelled(reader, header.file);
  Coding coding{reader.shape()};
  Schema schema{.targets = learn_targets(reader, header, roles, coding),
                .metadata = to_metadata(reading)};
  schema.inputs = learn_inputs(reader, header, roles, coding);
  if (!options.task && roles.targets.size() == 1 && !schema.classifies()) {
    hint.give(schema.targets.front(), reader.rows(), messages);
  }
  return {std::move(schema), store.finish(std::move(coding))};
}

StoredRows load_matrix(const std::string& path, const Messages& messages) {
  const auto table = open_table(path, {.header_line = 0}, messages);
  if (!table) refuse_empty_table(path);
  Roles roles{.inputs = std::vector<std::size_t>(table->header().names.size())};
  std::iota(roles.inputs.begin(), roles.inputs.end(), 0);
  const Request request{.kind = Kind::number, .remedy = "; this file takes no header"};
  RowReader reader({roles.inputs.size()}, std::vector(roles.inputs.size(), request), {}, {}, 1,
                   messages);
  RowStore store(reader);
  store.add(*table, roles);
  return store.finish({reader.shape()}).front();
}

}  // namespace gprelm::tables
