// From the spellings in a file to the codes of a model.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/table/table.hpp"
#include "gprelm/schema.hpp"

namespace gprelm::cli {

/// The distinct spellings: numbers in rising order, then the rest by their bytes. So the order of
/// the rows does not change a model's codes.
std::vector<std::string> sorted_categories(std::vector<std::string> spellings);

/// Warns if two categories differ only in letter case, or are one number spelled in two ways.
void warn_of_lookalikes(const Column& column);

/// Notes categories that have only one row where the others have many. `rows` counts each one's.
void note_lone_categories(const Column& column, std::span<const Index> rows);

/// Turns the values into indices of `column.categories`, in which 1.0 also finds 1. Any other
/// spelling becomes -1, with a warning, or is refused if the list is `closed`.
void recode(Cells& cells, const Column& column, bool closed = false);

}  // namespace gprelm::cli
