#include "cli/syntax.hpp"

#include <fmt/ranges.h>

#include <memory>

#include "cli/library_options.hpp"
#include "cli/messages.hpp"
#include "cli/option_values.hpp"

namespace gprelm::cli {
namespace {

constexpr const char* column_heading = "Columns, by name or by number from 1";
constexpr const char* data_help = "A table; - for standard input";
constexpr const char* unnamed_target_help = "The target, if it has no name and is not last";

/// New arguments, which the command keeps and hands to `run`.
template <class Arguments>
Arguments& arguments_for(const Group& command, const Run<Arguments>& run) {
  const auto arguments = std::make_shared<Arguments>();
  command.on_run([arguments, run] { run(*arguments); });
  return *arguments;
}

void add_json(const Group& command, bool& json) {
  command.flag("--json", json, "Write one JSON object to standard output");
}

void add_model(const Group& command, std::string& path) {
  command.required().text("MODEL", "", path, "A file that fit wrote");
}

void add_model_output(const Group& command, std::string& path) {
  command.required().text("-o,--output", "MODEL", path, "The file to write");
}

void add_columns(const Group& command, tables::ColumnOptions& columns,
                 const std::string& target_help) {
  const Group group = command.under(column_heading);
  group.columns("--target", columns.targets, target_help);
  group.columns("--ignore", columns.ignored, "A column to leave out");
}

void add_weight_column(const Group& command, tables::ColumnOptions& columns) {
  command.under(column_heading)
      .text("--weight-column", "COLUMN", columns.weight, "Each row's weight (a precision)");
}

void add_group_and_time(const Group& command, tables::ColumnOptions& columns) {
  const Group group = command.under(column_heading);
  group.text("--group", "COLUMN", columns.group, "Each row's site or patient; judge on new ones");
  group.text("--time", "COLUMN", columns.time, "Each row's time; judge on later rows");
}

void add_dialect(const Group& command, tables::Dialect& dialect) {
  const Group group = command.under("Text tables (needed only where a message asks)");
  group.value("--header", "LINE|none", dialect.header_line, parse_header_line,
              "The line that names the columns");
  group.value("--delimiter", "CHAR|tab|space", dialect.delimiter, parse_delimiter,
              "What separates the fields");
  group.choice<char>("--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}},
                     "The decimal mark: 1,234.5 or 1.234,5");
  group.text("--encoding", "NAME", dialect.encoding, "As iconv names it [UTF-8]");
  group.texts("--missing", "TEXT", dialect.missing, "One more spelling of a missing value");
  group.choice<tables::DateOrder>("--dates", dialect.dates,
                                  {{"dmy", tables::DateOrder::dmy},
                                   {"mdy", tables::DateOrder::mdy},
                                   {"ymd", tables::DateOrder::ymd}},
                                  "The order in a date such as 01/02/24");
  group.choice<std::size_t>("--first-index", dialect.first_index, {{"0", 0}, {"1", 1}},
                            "LIBSVM's index for the first input [1]");
}

void add_task(const Group& command, std::optional<tables::Task>& task, const std::string& help) {
  command.under(model_heading)
      .choice<tables::Task>("--task", task,
                            {{"regression", tables::Task::regression},
                             {"classification", tables::Task::classification}},
                            help);
}

/// The options of a fit that are not about its table.
void add_fit_options(const Group& command, FitOptions& options,
                     std::optional<std::string>& layer_file, Grid& grid, bool lists) {
  add_options(command, options, grid, lists);
  command.under(model_heading)
      .text("--layer-file", "FILE", layer_file, "Your random layer: D+1 rows by L, biases last");
}

/// What `fit` and `cv` share.
void add_training(const Group& command, TrainingArguments& arguments, FitOptions& options,
                  Grid& grid, bool lists) {
  add_json(command, arguments.json);
  tables::ColumnOptions& columns = arguments.reading.columns;
  add_columns(command, columns, "What to predict; repeat for several [the last]");
  command.under(column_heading)
      .columns("--categorical", columns.categorical, "A column of numbers that are labels");
  add_weight_column(command, columns);
  add_group_and_time(command, columns);
  add_task(command, arguments.reading.task, "[classification if the target is text]");
  add_fit_options(command, options, arguments.layer_file, grid, lists);
  add_dialect(command, arguments.reading.dialect);
}

void refuse_beside_like(const Group& command, const FitArguments& arguments) {
  std::vector<std::string> given = command.under(model_heading).given();
  if (!arguments.reading.columns.categorical.empty()) given.emplace_back("--categorical");
  if (given.empty()) return;
  fail(Code::option, "{} cannot be given with --like, which takes every such setting from {}",
       fmt::join(given, ", "), *arguments.like);
}

/// What `predict` and `score` share.
void add_prediction_options(const Group& command, PredictArguments& arguments) {
  add_model(command, arguments.model);
  command.required().text("DATA", "", arguments.data, data_help);
  add_columns(command, arguments.reading.columns, unnamed_target_help);
  add_options(command, arguments.options);
  add_dialect(command, arguments.reading.dialect);
}

}  // namespace

void add_fit(Parser& parser, const Run<FitArguments>& run) {
  const Group command = parser.command("fit", "Fit a model to one or more tables");
  const auto grid = std::make_shared<Grid>();
  auto& arguments = arguments_for<FitArguments>(command, [=](FitArguments given) {
    if (given.like) refuse_beside_like(command, given);
    given.options = only_point(with_grid({.fit = given.options}, *grid));
    run(given);
  });
  command.files("DATA", arguments.data, data_help);
  add_model_output(command, arguments.output);
  command.text("--like", "MODEL", arguments.like,
               "Take its columns, method, layer and sigma, so that the two merge");
  add_training(command, arguments, arguments.options, *grid, false);
}

void add_predict(Parser& parser, const Run<PredictArguments>& run) {
  const Group command = parser.command("predict", "Write predictions and intervals as CSV");
  PredictArguments& arguments = arguments_for(command, run);
  command.text("-o,--output", "FILE", arguments.output, ".csv or .csv.gz [standard output]");
  command.value("--quantiles", "P,...", arguments.quantiles, parse_quantiles,
                "Add a column q_P for each, as in 0.1,0.9");
  command.flag("--contributions", arguments.contributions,
               "Add each input's part in the prediction");
  add_prediction_options(command, arguments);
  command.under(column_heading)
      .columns("--keep", arguments.reading.columns.kept, "A column to copy to the output");
}

void add_score(Parser& parser, const Run<PredictArguments>& run) {
  const Group command = parser.command("score", "Compare a model with known targets");
  PredictArguments& arguments = arguments_for(command, run);
  add_json(command, arguments.json);
  add_prediction_options(command, arguments);
  add_weight_column(command, arguments.reading.columns);
}

void add_cv(Parser& parser, const Run<CvArguments>& run) {
  const Group command = parser.command("cv", "Cross-validate a setting, or a grid of them");
  const auto grid = std::make_shared<Grid>();
  auto& arguments = arguments_for<CvArguments>(command, [=](CvArguments given) {
    given.options = with_grid(given.options, *grid);
    run(given);
  });
  arguments.data.resize(1);
  command.required().text("DATA", "", arguments.data.front(), data_help);
  command.value("--folds", "K", arguments.options.folds, parse_count,
                "Parts to split the rows into [5]");
  command.value("--repeats", "R", arguments.options.repeats, parse_count,
                "Times to shuffle and split them [1]");
  add_training(command, arguments, arguments.options.fit, *grid, true);
}

void add_update(Parser& parser, const Run<UpdateArguments>& run) {
  const Group command = parser.command("update", "Add rows to a model");
  UpdateArguments& arguments = arguments_for(command, run);
  add_model(command, arguments.model);
  command.files("DATA", arguments.data, data_help);
  add_model_output(command, arguments.output);
  add_json(command, arguments.json);
  add_columns(command, arguments.reading.columns, unnamed_target_help);
  add_weight_column(command, arguments.reading.columns);
  add_group_and_time(command, arguments.reading.columns);
  add_options(command, arguments.options);
  add_dialect(command, arguments.reading.dialect);
}

void add_merge(Parser& parser, const Run<MergeArguments>& run) {
  const Group command = parser.command("merge", "Make one model of several models' rows");
  MergeArguments& arguments = arguments_for(command, run);
  command.files("MODEL", arguments.models, "Models that are alike, as fit --like makes them");
  add_model_output(command, arguments.output);
  add_json(command, arguments.json);
  add_options(command, arguments.compute);
}

void add_export(Parser& parser, const Run<ExportArguments>& run) {
  const Group command = parser.command("export", "Write a small model that only predicts");
  ExportArguments& arguments = arguments_for(command, run);
  add_model(command, arguments.model);
  add_model_output(command, arguments.output);
}

void add_info(Parser& parser, const Run<InfoArguments>& run) {
  const Group command = parser.command("info", "Show a model's fit, columns and importances");
  InfoArguments& arguments = arguments_for(command, run);
  add_model(command, arguments.model);
  add_json(command, arguments.json);
  add_options(command, arguments.compute);
}

void add_devices(Parser& parser, const Run<DevicesArguments>& run) {
  const Group command = parser.command("devices", "List the CPU and the GPUs");
  add_json(command, arguments_for(command, run).json);
}

void add_generate(Parser& parser, const Run<GenerateArguments>& run) {
  const Group command = parser.command("generate", "Write a table of synthetic data");
  GenerateArguments& arguments = arguments_for(command, run);
  command.required().choice<Problem>("PROBLEM", arguments.problem,
                                     {{"sinc", Problem::sinc}, {"friedman", Problem::friedman}},
                                     "Noisy sin(x)/x, or Friedman #1");
  command.required().value("--rows", "N", arguments.rows, parse_count, "As in 1000 or 1e6");
  command.value("--inputs", "D", arguments.inputs, parse_count,
                "For friedman; only the first 5 matter [5]");
  command.value("--seed", "N", arguments.seed, detail::parse_seed,
                "Another seed gives other rows [0]");
  command.required().text("-o,--output", "FILE", arguments.output,
                          ".csv, .csv.gz or .npy; - for standard output");
}

void add_bench(Parser& parser, const Run<BenchArguments>& run) {
  const Group command = parser.command("bench", "Time fits of generated rows on each device");
  const auto grid = std::make_shared<Grid>();
  auto& arguments = arguments_for<BenchArguments>(command, [=](BenchArguments given) {
    given.options = only_point(with_grid({.fit = given.options}, *grid));
    run(given);
  });
  command.value("--rows", "N,...", arguments.rows, parse_counts,
                "The sizes to fit [1e6, and on a GPU 1e7 too]");
  command.value("--inputs", "D", arguments.inputs, parse_count, "Only the first 5 matter [16]");
  add_json(command, arguments.json);
  add_task(command, arguments.task, "[regression]");
  add_fit_options(command, arguments.options, arguments.layer_file, *grid, false);
}

}  // namespace gprelm::cli
