#include "cli/syntax.hpp"

#include <memory>

#include "cli/messages.hpp"
#include "cli/option_values.hpp"

namespace gprelm::cli {
namespace {

constexpr const char* column_heading = "Columns, by name or by number from 1";
constexpr const char* model_heading = "Model (numbers may be written as 2^-20)";
constexpr const char* compute_heading = "Computing";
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

void add_dialect(const Group& command, tables::Dialect& dialect) {
  const Group group = command.under("Text tables (needed only where a message asks)");
  group.value("--header", "LINE|none", dialect.header_line, parse_header_line,
              "The line that names the columns");
  group.value("--delimiter", "CHAR|tab|space", dialect.delimiter, parse_delimiter,
              "What separates the fields");
  group.choice<char>("--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}},
                     "The decimal mark: 1,234.5 or 1.234,5");
  group.text("--encoding", "NAME", dialect.encoding, "As iconv names it [UTF-8]");
}

void add_compute(const Group& command, Compute& compute) {
  const Group group = command.under(compute_heading);
  group.text("--device", "auto|cpu|cuda[:N]", compute.device, "Where to compute [auto]");
  group.value("--threads", "N", compute.threads, parse_threads, "CPU threads [all]");
  group.value("--memory", "SIZE", compute.memory, parse_size,
              "Most working memory, as in 2G [all free]");
}

/// It says how rows are summed, not what the model is, so `--like` leaves it to be chosen.
void add_precision(const Group& command, Precision& precision) {
  command.under(compute_heading)
      .choice<Precision>("--precision", precision,
                         {{"auto", Precision::automatic},
                          {"float64", Precision::float64},
                          {"fast", Precision::fast}},
                         "fast rounds the features; auto does if that is harmless [auto]");
}

/// The settings that `cv` takes lists of. Where `fit` takes them, no list has more than one value.
struct Grid {
  std::vector<std::vector<Index>> hidden{};  ///< Each layer's nodes.
  std::vector<double> sigma{};
  std::optional<std::vector<double>> lambda2{};  ///< Empty for "auto", which only `rbf` takes.
  std::vector<Index> degree{};
};

void add_grid(const Group& group, Grid& grid, bool lists) {
  const auto add = [&](const std::string& name, const std::string& type, auto& target, auto parse,
                       const std::string& help) {
    const auto checked = [parse, lists](std::string_view text) {
      auto values = parse(text);
      if (!lists && values.size() > 1)
        throw std::invalid_argument("one value; only cv takes lists");
      return values;
    };
    group.value(name, type, target, checked, help);
  };
  const std::string more = lists ? ",..." : "";
  add("--hidden", "L" + more, grid.hidden, parse_layers,
      "Nodes [as many as help; 200 if random; 50x50x100 if multilayer]");
  add("--sigma", "S" + more + "|auto", grid.sigma, parse_numbers_or_auto,
      "Noise deviation, in scaled units [auto]");
  add("--lambda2", "X" + more + "|auto", grid.lambda2, parse_numbers_or_auto,
      "The squared width of rbf [auto]");
  add("--degree", "B" + more, grid.degree, parse_counts, "Of polynomial, 1 to 100 [5]");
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
  const Group group = command.under(model_heading);
  group.choice<Method>("--method", options.method,
                       {{"correlation", Method::correlation},
                        {"rbf", Method::rbf},
                        {"polynomial", Method::polynomial},
                        {"elm", Method::elm},
                        {"multilayer", Method::multilayer}},
                       "What follows the hidden layer [correlation]");
  group.choice<Layer>("--layer", options.layer,
                      {{"grown", Layer::grown}, {"random", Layer::random}},
                      "Chosen to fit the data, or drawn [grown for correlation]");
  add_grid(group, grid, lists);
  group.value("--range", "LO,HI", options.range, parse_range, "Of a random layer's weights [0,1]");
  group.choice<bool>("--normalize", options.normalize, {{"on", true}, {"off", false}},
                     "Keep a random layer from saturating [on for correlation]");
  group.text("--layer-file", "FILE", layer_file, "Your random layer: D+1 rows by L, biases last");
  group.choice<Scale>(
      "--scale", options.scale,
      {{"standard", Scale::standard}, {"minmax", Scale::minmax}, {"none", Scale::none}},
      "Of the columns [standard; minmax if random]");
  group.value("--seed", "N", options.seed, parse_seed, "For every random choice [0]");
  group.choice<Solver>(
      "--solver", options.solver,
      {{"auto", Solver::automatic}, {"primal", Solver::primal}, {"dual", Solver::dual}},
      "L x L system, or the paper's N x N [auto]");
  add_compute(command, options.compute);
  add_precision(command, options.precision);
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
  command.choice<Interval>("--interval", arguments.options.interval,
                           {{"calibrated", Interval::calibrated}, {"paper", Interval::paper}},
                           "For a new row, or without noise [calibrated]");
  command.value("--level", "P", arguments.options.level, parse_number,
                "The share that intervals should hold [0.95]");
  add_columns(command, arguments.reading.columns, unnamed_target_help);
  add_compute(command, arguments.options.compute);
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
  add_prediction_options(command, arguments);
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
  add_compute(command, arguments.compute);
  add_precision(command, arguments.precision);
  add_dialect(command, arguments.reading.dialect);
}

void add_merge(Parser& parser, const Run<MergeArguments>& run) {
  const Group command = parser.command("merge", "Make one model of several models' rows");
  MergeArguments& arguments = arguments_for(command, run);
  command.files("MODEL", arguments.models, "Models that are alike, as fit --like makes them");
  add_model_output(command, arguments.output);
  add_json(command, arguments.json);
  add_compute(command, arguments.compute);
}

void add_info(Parser& parser, const Run<InfoArguments>& run) {
  const Group command = parser.command("info", "Show a model's fit, columns and importances");
  InfoArguments& arguments = arguments_for(command, run);
  add_model(command, arguments.model);
  add_json(command, arguments.json);
  add_compute(command, arguments.compute);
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
  command.value("--seed", "N", arguments.seed, parse_seed, "Another seed gives other rows [0]");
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
