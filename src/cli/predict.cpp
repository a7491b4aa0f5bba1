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

namespace gprelm::cli {
namespace {

constexpr std::array<const char*, 4> regression_columns = {"prediction", "std", "lower", "upper"};

std::string header_line(const Schema& schema) {
  std::string line;
  if (schema.classifies()) {
    line = "prediction,";
    for (const std::string& label : schema.targets.front().categories) {
      line += csv_field("p_" + label) + ',';
    }
  } else {
    for (const Column& target : schema.targets) {
      const std::string prefix = schema.targets.size() > 1 ? target.name + '_' : "";
      for (const char* name : regression_columns) line += csv_field(prefix + name) + ',';
    }
  }
  return line + "novel\n";
}

/// The predictions for one chunk of rows, and their lines of CSV.
class Predictions {
 public:
  explicit Predictions(const Model& model)
      : model_(model), values_(model.schema().classifies() ? 1 : regression_columns.size()) {
    for (const std::string& label : model.schema().targets.front().categories) {
      labels_.push_back(csv_field(label) + ',');
    }
  }

  [[nodiscard]] Index values_per_row() const { return std::ssize(values_) * model_.info().outputs; }
  [[nodiscard]] Index novel_rows() const { return std::ranges::count(novel_, 1); }

  /// Returns the library's warnings.
  std::vector<std::string> compute(const View& x, const PredictOptions& options) {
    for (std::vector<double>& values : values_) values.resize(x.rows * model_.info().outputs);
    novel_.resize(x.rows);
    if (labels_.empty()) {
      return model_.predict(x,
                            {.mean = values_[0],
                             .deviation = values_[1],
                             .lower = values_[2],
                             .upper = values_[3],
                             .novel = novel_},
                            options);
    }
    codes_.resize(x.rows);
    return model_.predict(x, {.label = codes_, .probability = values_[0], .novel = novel_},
                          options);
  }

  void write(Output& output) const {
    const auto outputs = static_cast<std::size_t>(model_.info().outputs);
    for (std::size_t row = 0; row < novel_.size(); ++row) {
      if (!labels_.empty()) output.write(labels_[codes_[row]]);
      for (std::size_t i = row * outputs; i < (row + 1) * outputs; ++i) {
        for (const std::vector<double>& values : values_) output.write(values[i], ',');
      }
      output.write(novel_[row] != 0 ? "1\n" : "0\n");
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

Tally write_predictions(const Model& model, const Frame& frame, const PredictArguments& arguments) {
  Predictions predictions(model);
  FrameSource source({&frame, 1},
                     chunk_rows_for(model.info().inputs + predictions.values_per_row()));
  Output output(arguments.output);
  output.write(header_line(model.schema()));
  ProgressBar bar;
  Tally tally;
  while (const std::optional<Rows> chunk = source.next()) {
    if (arguments.output != "-") bar.show({"predicting", tally.rows, frame.rows()});
    const std::vector<std::string> warnings = predictions.compute(chunk->x, arguments.options);
    predictions.write(output);
    tally.rows += chunk->x.rows;
    tally.novel += predictions.novel_rows();
    tally.warnings.insert(warnings.begin(), warnings.end());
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
  const Frame frame =
      load_for_model(arguments.data, arguments.reading, model.schema(), Use::predict);
  const Tally tally = write_predictions(model, frame, arguments);
  for (const std::string& warning : tally.warnings) warn(warning);
  if (!tally.warnings.empty() && tally.novel > 0) {
    note(fmt::format("flagged as novel: {} of {}", tally.novel, count_of(tally.rows, "row")));
  }
}

void run_score(const PredictArguments& arguments) {
  const Model model = Model::load(arguments.model);
  const WholeFrame data(
      load_for_model(arguments.data, arguments.reading, model.schema(), Use::score));
  const Scores scores = score(model, data.rows(), arguments.options);
  for (const std::string& warning : scores.warnings) warn(warning);
  print(arguments.json ? scores_json(scores) : scores_text(scores));
}

}  // namespace gprelm::cli
