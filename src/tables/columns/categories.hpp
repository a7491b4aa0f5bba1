// From the spellings in a file to the categories of a model.
#pragma once

#include <string>
#include <vector>

#include "gprelm/schema.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {

/// Sorts them as below.
void sort_categories(std::vector<std::string>& categories);

/// Warns of two categories that differ only in letter case, spaces or a full stop.
void warn_of_lookalikes(const Column& column, const Messages& messages);

/// Sets the column's categories: numbers in rising order, then the rest by their bytes. So the
/// order of the rows does not change a model's codes. Returns the new code for each of the old, and
/// points out categories that may be misspelled.
std::vector<double> sort_categories(const Labels& labels, Column& column, const Messages& messages);

}  // namespace gprelm::tables
