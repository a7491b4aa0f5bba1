#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace gprelm::cli {

/// Throws if more than one of these is standard input.
void check_read_once(std::span<const std::string> paths);

/// The files that a fit reads.
std::vector<std::string> files_of(const TrainingArguments& arguments);

/// Left alone, glibc keeps freed blocks of up to 32 MiB, which can double what a wide table's fit
/// has resident. Under a limit on memory, this has them returned at once, at some cost in time.
void return_freed_memory(const Compute& compute);

/// The same options, with as many threads as `compute` allows.
tables::DataOptions with_threads(tables::DataOptions reading, const Compute& compute);

/// How to read those files for a fit with these options.
tables::DataOptions reading_for(const TrainingArguments& arguments, const FitOptions& options);

/// The rows for `fit` or `cv`, and the options that the files complete.
class Training {
 public:
  Training(const TrainingArguments& arguments, FitOptions given);

  std::vector<tables::StoredRows> files;
  FitOptions options;  ///< Its `layer_weights` last as long as this object.

 private:
  std::optional<tables::RowsInMemory> layer_;
};

}  // namespace gprelm::cli
