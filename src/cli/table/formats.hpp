// The readers that `open_table` chooses from.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "cli/table/input.hpp"
#include "cli/table/table.hpp"

namespace gprelm::cli {

std::unique_ptr<Table> open_npy(Input input);

/// `input` is UTF-8, without a byte-order mark.
std::unique_ptr<Table> open_delimited(Input input, const Dialect& dialect,
                                      std::span<const std::string> expected_names);

}  // namespace gprelm::cli
