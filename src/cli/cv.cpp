#include <utility>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/training.hpp"

namespace gprelm::cli {
namespace {

Validation validate_file(const CvArguments& arguments) {
  Training training(arguments, arguments.options.fit);
  const tables::RowsInMemory data(std::move(training.files.front()));
  ProgressBar bar;
  ValidationOptions options = arguments.options;
  options.fit = training.options;
  options.fit.progress = bar.callback();
  return cross_validate(data.rows(), options);
}

}  // namespace

void run_cv(const CvArguments& arguments) {
  const Validation validation = validate_file(arguments);
  for (const std::string& warning : validation.warnings) warn(warning);
  print(arguments.json ? validation_json(validation) : validation_text(validation));
}

}  // namespace gprelm::cli
