#include "cli/training.hpp"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/method.hpp"
#include "base/resources.hpp"
#include "cli/messages.hpp"

namespace gprelm::cli {

void check_read_once(std::span<const std::string> paths) {
  if (std::ranges::count(paths, "-") > 1) {
    fail(Code::option, "standard input (-) can be read only once");
  }
}

std::vector<std::string> files_of(const TrainingArguments& arguments) {
  std::vector<std::string> files = arguments.data;
  if (arguments.layer_file) files.push_back(*arguments.layer_file);
  return files;
}

void return_freed_memory(const Compute& compute) {
  if (compute.memory == 0) return;
#ifdef __GLIBC__
  constexpr int large_block = 1 << 22;
  mallopt(M_MMAP_THRESHOLD, large_block);
  mallopt(M_TRIM_THRESHOLD, 2 * large_block);
#endif
}

tables::DataOptions with_threads(tables::DataOptions reading, const Compute& compute) {
  const int usable = detail::usable_processors();
  reading.threads =
      compute.threads > 0 ? static_cast<int>(std::min<Index>(compute.threads, usable)) : usable;
  return reading;
}

tables::DataOptions reading_for(const TrainingArguments& arguments, const FitOptions& options) {
  tables::DataOptions reading = with_threads(arguments.reading, options.compute);
  reading.effects = !arguments.layer_file && detail::encodes_effects(options);
  return reading;
}

Training::Training(const TrainingArguments& arguments, FitOptions given)
    : options(std::move(given)) {
  return_freed_memory(options.compute);
  check_read_once(files_of(arguments));
  if (arguments.layer_file) {
    options.layer_weights =
        layer_.emplace(tables::load_matrix(*arguments.layer_file, table_messages())).rows().x;
  }
  tables::TrainingData data =
      tables::load_training_data(arguments.data, reading_for(arguments, options), table_messages());
  files = std::move(data.files);
  options.schema = std::move(data.schema);
  options.impute = true;
}

}  // namespace gprelm::cli
