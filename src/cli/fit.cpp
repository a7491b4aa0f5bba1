// The commands that write a model: fit, update, merge and export.
#include <chrono>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/model_files.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/training.hpp"
#include "cli/write_model.hpp"
#include "tables/columns/model_source.hpp"

namespace gprelm::cli {
namespace {

void check_model_output(const std::string& output, std::span<const std::string> inputs) {
  if (output == "-") fail(Code::option, "-o needs a file name for the model, not -");
  refuse_to_overwrite(output, inputs);
  refuse_to_replace_other_than_model(output);
  check_writable(output);
}

}  // namespace

void write_model(const std::string& output, std::span<const std::string> inputs, bool json,
                 const std::function<Model(ProgressBar&)>& make) {
  const auto start = std::chrono::steady_clock::now();
  check_model_output(output, inputs);
  const Model model = [&] {
    ProgressBar bar;
    return make(bar);
  }();
  {
    const DeferredStop stop;
    model.save(output);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::fputs(tables::printable(summary_text(model, time.count())).c_str(), stderr);
  for (const std::string& warning : model.info().warnings) warn(warning);
  if (json) print(summary_json(model, time.count()));
}

Index chunk_rows_of(const Schema& schema, const Compute& compute) {
  return tables::chunk_rows_for(std::ssize(schema.inputs) + std::ssize(schema.targets),
                                compute.memory);
}

namespace {

/// `update` or `fit_like`.
using Extend = Model (*)(const Model&, Source&, const UpdateOptions&);

Model extend_with_files(Extend extend, const std::string& path, std::span<const std::string> data,
                        const tables::DataOptions& reading, const UpdateOptions& options) {
  return_freed_memory(options.compute);
  check_read_once(data);
  const Model model = Model::load(path);
  const tables::DataOptions threaded = with_threads(reading, options.compute);
  tables::ModelSource source(data, threaded, model.schema(), tables::Use::update,
                             chunk_rows_of(model.schema(), options.compute), table_messages());
  return extend(model, source, options);
}

}  // namespace

void run_fit(const FitArguments& arguments) {
  std::vector<std::string> inputs = files_of(arguments);
  if (arguments.like) inputs.push_back(*arguments.like);
  write_model(arguments.output, inputs, arguments.json, [&](ProgressBar& bar) {
    if (arguments.like) {
      const FitOptions& given = arguments.options;
      return extend_with_files(fit_like, *arguments.like, arguments.data, arguments.reading,
                               {given.compute, bar.callback(), given.precision});
    }
    Training training(arguments, arguments.options);
    training.options.progress = bar.callback();
    tables::StoredSource source(training.files,
                                chunk_rows_of(training.options.schema, training.options.compute));
    return fit(source, training.options);
  });
}

void run_update(const UpdateArguments& arguments) {
  const UpdateLock lock(arguments.model, arguments.output);
  // The model is not among the protected inputs: an update may replace it.
  write_model(arguments.output, arguments.data, arguments.json, [&](ProgressBar& bar) {
    UpdateOptions options = arguments.options;
    options.progress = bar.callback();
    return extend_with_files(update, arguments.model, arguments.data, arguments.reading, options);
  });
}

void run_merge(const MergeArguments& arguments) {
  // If `merge *.gprelm -o all.gprelm` could run twice, it would count every row twice.
  write_model(arguments.output, arguments.models, arguments.json, [&](ProgressBar& bar) {
    return_freed_memory(arguments.compute);
    const auto load = [&](Index number) { return Model::load(arguments.models[number]); };
    return merge(std::ssize(arguments.models), load, {arguments.compute, bar.callback()});
  });
}

void run_export(const ExportArguments& arguments) {
  // An export cannot be updated, so it must not replace its model.
  check_model_output(arguments.output, {&arguments.model, 1});
  const Model model = Model::load(arguments.model);
  const DeferredStop stop;
  for (const std::string& warning : model.export_to(arguments.output)) warn(warning);
}

}  // namespace gprelm::cli
