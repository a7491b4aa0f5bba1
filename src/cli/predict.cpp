#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <set>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "gprelm/gprelm.hpp"
#include "tables/columns/model_source.hpp"

namespace gprelm::cli {
namespace {

constexpr std::array<const char*, 4> regression_columns = {"prediction", "std", "lower", "upper"};

/// How many values each output has in a row: a probability, or the first `regression_columns`.
std::size_t values_per_output(const Model& model) {
  return model.schema().classifies() || !model.info().has_variance ? 1 : regression_columns.size();
}

std::string header_line(const Model& model) {
  const Schema& schema = model.schema();
  std::string line;
  if (schema.classifies()) {
    line = "prediction,";
    for (const std::string& label : schema.targets.front().categories) {
      line += csv_field("p_" + label) + ',';
    }
  } else {
    for (const Column& target : schema.targets) {
      const std::string prefix = schema.targets.size() > 1 ? target.name + '_' : "";
      for (const char* name : std::span(regression_columns).first(values_per_output(model))) {
        line += csv_field(prefix + name) + ',';
      }
    }
  }
  if (model.info().has_variance) return line + "novel\n";
  line.back() = '\n';
  return line;
}

/// The predictions for one chunk of rows, and their lines of CSV.
class Predictions {
 public:
  explicit Predictions(const Model& model) : model_(model), values_(values_per_output(model)) {
    for (const std::string& label : model.schema().targets.front().categories) {
      labels_.push_back(csv_field(label) + ',');
    }
  }

  [[nodiscard]] Index values_per_row() const { return std::ssize(values_) * model_.info().outputs; }
  [[nodiscard]] Index novel_rows() const { return std::ranges::count(novel_, 1); }

  /// Returns the library's warnings.
  std::vector<std::string> compute(const View& x, const PredictOptions& options) {
    for (std::vector<double>& values : values_) values.resize(x.rows * model_.info().outputs);
    novel_.resize(model_.info().has_variance ? x.rows : 0);
    Outputs outputs{.novel = novel_};
    if (!labels_.empty()) {
      codes_.resize(x.rows);
      outputs.label = codes_;
      outputs.probability = values_[0];
    } else {
      outputs.mean = values_[0];
    }
    if (values_.size() > 1) {
      outputs.deviation = values_[1];
      outputs.lower = values_[2];
      outputs.upper = values_[3];
    }
    return model_.predict(x, outputs, options);
  }

  void write(Output& output) const {
    const auto outputs = static_cast<std::size_t>(model_.info().outputs);
    for (std::size_t row = 0; row < values_[0].size() / outputs; ++row) {
      if (!labels_.empty()) output.write(labels_[codes_[row]]);
      const std::size_t last = (row + 1) * outputs - 1;
      for (std::size_t i = row * outputs; i <= last; ++i) {
        for (const std::vector<double>& values : values_) {
          output.write(values[i], novel_.empty() && i == last ? '\n' : ',');
        }
      }
      if (!novel_.empty()) output.write(novel_[row] != 0 ? "1\n" : "0\n");
    }
  }

 private:
  const Model& model_;
  std::vector<std::string> labels_;          ///< As CSV; empty for regression.
  std::vector<std::vector<double>> values_;  ///< The probabilities, or `regression_columns`.
  std::vector<Index> codes_;
  std::vector<std::uint8_t> novel_;
};

struct Tally {
  Index rows = 0;
  Index novel = 0;
  std::set<std::string> warnings{};
};

Tally write_predictions(const Model& model, const PredictArguments& arguments) {
  Predictions predictions(model);
  tables::ModelSource source(
      {&arguments.data, 1}, arguments.reading, model.schema(), tables::Use::predict,
      tables::chunk_rows_for(model.info().inputs + predictions.values_per_row(),
                             arguments.options.compute.memory),
      table_messages());
  Output output(arguments.output);
  ProgressBar bar;
  Tally tally;
  while (const std::optional<Rows> chunk = source.next()) {
    if (chunk->x.rows > 0) {
      if (arguments.output != "-") bar.show({"predicting", tally.rows});
      const std::vector<std::string> warnings = predictions.compute(chunk->x, arguments.options);
      if (tally.rows == 0) output.write(header_line(model));
      predictions.write(output);
      tally.rows += chunk->x.rows;
      tally.novel += predictions.novel_rows();
      tally.warnings.insert(warnings.begin(), warnings.end());
    }
    output.flush();
  }
  output.commit();
  return tally;
}

}  // namespace

void run_predict(const PredictArguments& arguments) {
  if (has_extension(arguments.output, ".npy")) {
    fail(Code::option, "-o {}: predictions are CSV; name the file .csv or .csv.gz",
         arguments.output);
  }
  refuse_to_overwrite(arguments.output, std::array{arguments.model, arguments.data});
  if (arguments.output != "-") check_writable(arguments.output);
  const Model model = Model::load(arguments.model);
  const Tally tally = write_predictions(model, arguments);
  for (const std::string& warning : tally.warnings) warn(warning);
  if (!tally.warnings.empty() && tally.novel > 0) {
    note(fmt::format("flagged as novel: {} of {}", tally.novel, count_of(tally.rows, "row")));
  }
}

void run_score(const PredictArguments& arguments) {
  const Model model = Model::load(arguments.model);
  tables::ModelSource source({&arguments.data, 1}, arguments.reading, model.schema(),
                             tables::Use::score,
                             tables::chunk_rows_for(model.info().inputs + model.info().outputs,
                                                    arguments.options.compute.memory),
                             table_messages());
  const Scores scores = score(model, source, arguments.options);
  for (const std::string& warning : scores.warnings) warn(warning);
  print(arguments.json ? scores_json(scores) : scores_text(scores));
}

}  // namespace gprelm::cli
