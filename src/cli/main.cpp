// The commands' options, and the exit status.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <utility>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/option_values.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_usage = 2;

/// Adds options to a command, under one heading of its help.
class Group {
 public:
  Group(CLI::App& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  template <class T, class Parse>
  CLI::Option* value(const std::string& name, const std::string& type, T& target, Parse parse,
                     const std::string& help) {
    return add(name, type, help,
               [&target, parse](const std::string& text) { target = parse(text); });
  }

  template <class T>
  CLI::Option* text(const std::string& name, const std::string& type, T& target,
                    const std::string& help) {
    return add(name, type, help, [&target](const std::string& given) {
      if (given.empty()) throw std::invalid_argument("a name");
      target = given;
    });
  }

  template <class Value, class T>
  CLI::Option* choice(const std::string& name, T& target,
                      const std::vector<std::pair<std::string, Value>>& choices,
                      const std::string& help) {
    std::string type;
    for (const auto& [word, meaning] : choices) type += (type.empty() ? "" : "|") + word;
    return add(name, type, help, [&target, choices, type](const std::string& given) {
      for (const auto& [word, meaning] : choices) {
        if (word != given) continue;
        target = meaning;
        return;
      }
      throw std::invalid_argument(type);
    });
  }

  /// An option that may be given again, with one column each time.
  void columns(const std::string& name, std::vector<std::string>& target, const std::string& help) {
    command_.add_option(name, target, help)
        ->type_name("COLUMN")
        ->allow_extra_args(false)
        ->group(heading_);
  }

 private:
  CLI::Option* add(const std::string& name, const std::string& type, const std::string& help,
                   const std::function<void(const std::string&)>& set) {
    const auto checked = [name, set](const std::string& given) {
      try {
        set(given);
      } catch (const std::invalid_argument& expected) {
        fail(Code::option, "{} {}: expected {}", name.substr(name.find(',') + 1), quote(given),
             expected.what());
      }
    };
    return command_.add_option_function<std::string>(name, checked, help)
        ->type_name(type)
        ->group(heading_);
  }

  CLI::App& command_;
  std::string heading_;
};

constexpr const char* column_heading = "Columns, by name or by number from 1";
constexpr const char* data_help = "CSV, gzipped CSV or .npy; - for standard input";

void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Write one JSON object to standard output");
}

void add_model(CLI::App& command, std::string& path) {
  Group(command, "Options").text("MODEL", "", path, "A file that fit wrote")->required();
}

void add_columns(CLI::App& command, ColumnOptions& columns, const std::string& target_help) {
  Group group(command, column_heading);
  group.columns("--target", columns.targets, target_help);
  group.columns("--ignore", columns.ignored, "A column to leave out");
}

void add_weight_column(CLI::App& command, ColumnOptions& columns) {
  Group(command, column_heading)
      .text("--weight-column", "COLUMN", columns.weight, "Each row's weight (a precision)");
}

void add_dialect(CLI::App& command, Dialect& dialect) {
  Group group(command, "Text tables (needed only where a message asks)");
  group.value("--header", "LINE|none", dialect.header_line, parse_header_line,
              "The line that names the columns");
  group.value("--delimiter", "CHAR|tab|space", dialect.delimiter, parse_delimiter,
              "What separates the fields");
  group.choice<char>("--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}},
                     "The decimal mark: 1,234.5 or 1.234,5");
  group.text("--encoding", "NAME", dialect.encoding, "As iconv names it [UTF-8]");
}

void add_compute(CLI::App& command, Compute& compute) {
  Group group(command, "Computing");
  group.text("--device", "auto|cpu|cuda[:N]", compute.device, "Where to compute [auto]");
  group.value("--threads", "N", compute.threads, parse_threads, "CPU threads [all]");
  group.value("--memory", "SIZE", compute.memory, parse_size,
              "Most working memory, as in 2G [all free]");
}

void add_model_options(CLI::App& command, FitArguments& arguments) {
  FitOptions& options = arguments.options;
  Group group(command, "Model (numbers may be written as 2^-20)");
  group.choice<Task>("--task", arguments.reading.task,
                     {{"regression", Task::regression}, {"classification", Task::classification}},
                     "[classification if the target is text]");
  group.choice<Method>("--method", options.method, {{"correlation", Method::correlation}},
                       "The kernel on the hidden layer");
  group.choice<Layer>("--layer", options.layer,
                      {{"grown", Layer::grown}, {"random", Layer::random}},
                      "Chosen to fit the data, or drawn [grown]");
  group.value("--hidden", "L", options.hidden, parse_count,
              "Nodes [as many as help; 200 if random]");
  group.value("--sigma", "S|auto", options.sigma, parse_sigma,
              "Noise deviation, in scaled units [auto]");
  group.value("--range", "LO,HI", options.range, parse_range, "Of a random layer's weights [0,1]");
  group.choice<bool>("--normalize", options.normalize, {{"on", true}, {"off", false}},
                     "Keep a random layer from saturating [on]");
  group.text("--layer-file", "FILE", arguments.layer_file,
             "Your random layer: D+1 rows by L, biases last");
  group.choice<Scale>(
      "--scale", options.scale,
      {{"standard", Scale::standard}, {"minmax", Scale::minmax}, {"none", Scale::none}},
      "Of the columns [standard; minmax if random]");
  group.value("--seed", "N", options.seed, parse_seed, "For the layer and the samples [0]");
  group.choice<Solver>(
      "--solver", options.solver,
      {{"auto", Solver::automatic}, {"primal", Solver::primal}, {"dual", Solver::dual}},
      "L x L system, or the paper's N x N [auto]");
}

void add_fit(CLI::App& app, FitArguments& arguments) {
  CLI::App& command = *app.add_subcommand("fit", "Fit a model to one or more tables");
  command.add_option("DATA", arguments.data, data_help)->type_name("")->required();
  Group(command, "Options")
      .text("-o,--output", "MODEL", arguments.output, "The file to write")
      ->required();
  add_json(command, arguments.json);
  ColumnOptions& columns = arguments.reading.columns;
  add_columns(command, columns, "What to predict; repeat for several [the last]");
  Group(command, column_heading)
      .columns("--categorical", columns.categorical, "A column of numbers that are labels");
  add_weight_column(command, columns);
  add_model_options(command, arguments);
  add_compute(command, arguments.options.compute);
  add_dialect(command, arguments.reading.dialect);
  command.callback([&arguments] { run_fit(arguments); });
}

/// What `predict` and `score` share.
void add_prediction_options(CLI::App& command, PredictArguments& arguments) {
  add_model(command, arguments.model);
  Group group(command, "Options");
  group.text("DATA", "", arguments.data, data_help)->required();
  group.choice<Interval>("--interval", arguments.options.interval,
                         {{"calibrated", Interval::calibrated}, {"paper", Interval::paper}},
                         "For a new row, or without noise [calibrated]");
  group.value("--level", "P", arguments.options.level, parse_number,
              "The share that intervals should hold [0.95]");
  add_columns(command, arguments.reading.columns, "The target, if it has no name and is not last");
  add_compute(command, arguments.options.compute);
  add_dialect(command, arguments.reading.dialect);
}

void add_predict(CLI::App& app, PredictArguments& arguments) {
  CLI::App& command = *app.add_subcommand("predict", "Write predictions and intervals as CSV");
  Group(command, "Options")
      .text("-o,--output", "FILE", arguments.output, ".csv or .csv.gz [standard output]");
  add_prediction_options(command, arguments);
  command.callback([&arguments] { run_predict(arguments); });
}

void add_score(CLI::App& app, PredictArguments& arguments) {
  CLI::App& command = *app.add_subcommand("score", "Compare a model with known targets");
  add_json(command, arguments.json);
  add_prediction_options(command, arguments);
  add_weight_column(command, arguments.reading.columns);
  command.callback([&arguments] { run_score(arguments); });
}

void add_info(CLI::App& app, std::string& path, bool& json) {
  CLI::App& command = *app.add_subcommand("info", "Show a model's fit, columns and importances");
  add_model(command, path);
  add_json(command, json);
  command.callback([&path, &json] {
    const Model model = Model::load(path);
    print(json ? model_json(model) : model_text(model));
  });
}

void add_devices(CLI::App& app, bool& json) {
  CLI::App& command = *app.add_subcommand("devices", "List the CPU and the GPUs");
  add_json(command, json);
  command.callback([&json] { print(json ? devices_json(devices()) : devices_text(devices())); });
}

void add_generate(CLI::App& app, GenerateArguments& arguments) {
  CLI::App& command = *app.add_subcommand("generate", "Write a table of synthetic data");
  Group group(command, "Options");
  group
      .choice<Problem>("PROBLEM", arguments.problem,
                       {{"sinc", Problem::sinc}, {"friedman", Problem::friedman}},
                       "Noisy sin(x)/x, or Friedman #1")
      ->required();
  group.value("--rows", "N", arguments.rows, parse_count, "As in 1000 or 1e6")->required();
  group.value("--inputs", "D", arguments.inputs, parse_count,
              "For friedman; only the first 5 matter [5]");
  group.value("--seed", "N", arguments.seed, parse_seed, "Another seed gives other rows [0]");
  group
      .text("-o,--output", "FILE", arguments.output, ".csv, .csv.gz or .npy; - for standard output")
      ->required();
  command.callback([&arguments] { run_generate(arguments); });
}

int report_error(std::string_view message, int status) {
  std::fputs(fmt::format("error: {}\n", message).c_str(), stderr);
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Regression and classification with error bars, in closed form.", "gprelm");
  app.set_version_flag("--version", "gprelm " GPRELM_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(33);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "(required)");

  FitArguments fitting;
  PredictArguments predicting;
  GenerateArguments generating;
  add_fit(app, fitting);
  add_predict(app, predicting);
  add_score(app, predicting);
  add_info(app, predicting.model, predicting.json);
  add_devices(app, predicting.json);
  add_generate(app, generating);
  app.footer(
      "Example:\n"
      "  gprelm generate friedman --rows 10000 -o data.csv\n"
      "  gprelm fit data.csv -o model.gprelm\n"
      "  gprelm predict model.gprelm data.csv\n\n"
      "`gprelm COMMAND --help` lists a command's options.");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    fail(Code::option, "{}; see `gprelm {}--help`", error.what(),
         chosen.empty() ? "" : chosen.front()->get_name() + ' ');
  }
  if (!app.get_subcommands().empty()) return 0;
  std::fputs(app.help().c_str(), stderr);
  return bad_usage;
}

}  // namespace
}  // namespace gprelm::cli

int main(int argc, char** argv) {
  namespace cli = gprelm::cli;
  try {
    return cli::run(argc, argv);
  } catch (const gprelm::Error& error) {
    return cli::report_error(error.what(),
                             error.code() == cli::Code::option ? cli::bad_usage : cli::failure);
  } catch (const std::bad_alloc&) {
    return cli::report_error("out of memory; a .npy file of floats is read without being held",
                             cli::failure);
  } catch (const std::exception& error) {
    return cli::report_error(error.what(), cli::failure);
  }
}
