#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::cli {
namespace {

void check_files(const FitArguments& arguments) {
  std::vector<std::string> inputs = arguments.data;
  if (arguments.layer_file) inputs.push_back(*arguments.layer_file);
  if (std::ranges::count(inputs, "-") > 1) {
    fail(Code::option, "standard input (-) can be read only once");
  }
  if (arguments.output == "-") fail(Code::option, "-o needs a file name for the model, not -");
  refuse_to_overwrite(arguments.output, inputs);
  check_writable(arguments.output);
}

Model fit_files(const FitArguments& arguments) {
  FitOptions options = arguments.options;
  std::optional<WholeFrame> layer;
  if (arguments.layer_file) {
    options.layer_weights = layer.emplace(load_matrix(*arguments.layer_file)).rows().x;
  }
  TrainingData data = load_training_data(arguments.data, arguments.reading);
  FrameSource source(data.frames, chunk_rows_for(std::ssize(data.schema.inputs)));
  options.schema = std::move(data.schema);
  options.impute = true;
  ProgressBar bar;
  options.progress = [&](const Progress& progress) {
    bar.show(progress);
    return true;
  };
  return fit(source, options);
}

}  // namespace

void run_fit(const FitArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  check_files(arguments);
  const Model model = fit_files(arguments);
  {
    const DeferredStop stop;
    model.save(arguments.output);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::fputs(summary_text(model, time.count()).c_str(), stderr);
  for (const std::string& warning : model.info().warnings) warn(warning);
  if (arguments.json) print(model_json(model, time.count()));
}

}  // namespace gprelm::cli
