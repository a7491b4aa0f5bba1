// How a model's table was read. The model keeps it in `Schema::metadata`, so that later tables from
// the same source need no options.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tables/read/dates.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {

using Metadata = std::map<std::string, std::string>;

struct Reading {
  std::optional<char> delimiter{};
  Notation notation{};
  std::optional<DateOrder> dates{};
  std::string encoding{};
  std::vector<std::string> missing{};
  /// The names of these columns. Each is empty if there was none.
  std::string weight{};
  std::string group{};
  std::string time{};
  std::size_t width = 0;  ///< The number of columns, if the table had no names for them.
};

Metadata to_metadata(const Reading& reading);

/// Passes over whatever it does not know, since any program may have written it.
Reading remembered_in(const Metadata& metadata);

}  // namespace gprelm::tables
