#include <array>
#include <set>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/prediction_table.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/training.hpp"
#include "gprelm/gprelm.hpp"
#include "tables/columns/model_source.hpp"

namespace gprelm::cli {
namespace {

struct Tally {
  Index rows = 0;
  Index novel = 0;
  std::set<std::string> warnings{};
};

Tally write_predictions(const Model& model, const PredictArguments& arguments) {
  PredictionTable predictions(model, arguments);
  const tables::DataOptions reading = with_threads(arguments.reading, arguments.options.compute);
  tables::ModelSource source(
      {&arguments.data, 1}, reading, model.schema(), tables::Use::predict,
      tables::chunk_rows_for(model.info().inputs + predictions.values_per_row(),
                             arguments.options.compute.memory),
      table_messages());
  const std::string header = predictions.header_line(source.kept_names());
  Output output(arguments.output);
  ProgressBar bar;
  Tally tally;
  while (const std::optional<Rows> chunk = source.next()) {
    if (chunk->x.rows > 0) {
      if (arguments.output != "-") bar.show({"predicting", tally.rows});
      const std::vector<std::string> warnings = predictions.compute(chunk->x);
      if (tally.rows == 0) output.write(header);
      predictions.write(source.kept_fields(), output);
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
  const tables::DataOptions reading = with_threads(arguments.reading, arguments.options.compute);
  tables::ModelSource source({&arguments.data, 1}, reading, model.schema(), tables::Use::score,
                             tables::chunk_rows_for(model.info().inputs + model.info().outputs,
                                                    arguments.options.compute.memory),
                             table_messages());
  const Scores scores = score(model, source, arguments.options);
  for (const std::string& warning : scores.warnings) warn(warning);
  print(arguments.json ? scores_json(scores) : scores_text(scores));
}

}  // namespace gprelm::cli
