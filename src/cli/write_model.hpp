#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/progress_bar.hpp"
#include "gprelm/model.hpp"

namespace gprelm::cli {

/// Checks that `output` can be written and is none of `inputs`, then makes the model, saves it and
/// reports on it.
void write_model(const std::string& output, std::span<const std::string> inputs, bool json,
                 const std::function<Model(ProgressBar&)>& make);

/// How many rows of this schema make a chunk.
Index chunk_rows_of(const Schema& schema, const Compute& compute);

}  // namespace gprelm::cli
