#include "tables/read/reading.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "tables/messages.hpp"

namespace gprelm::tables {

// These keys are part of the model file, and must never change.

Metadata to_metadata(const Reading& reading) {
  Metadata metadata{{"table.encoding", reading.encoding},
                    {"table.missing", fmt::to_string(fmt::join(reading.missing, "\n"))},
                    {"table.weight", reading.weight},
                    {"table.group", reading.group},
                    {"table.time", reading.time}};
  if (reading.delimiter) metadata["table.delimiter"] = *reading.delimiter;
  if (reading.notation != Notation{}) metadata["table.decimal"] = reading.notation.decimal;
  if (reading.notation.grouped) metadata["table.thousands"] = "yes";
  if (reading.dates) metadata["table.dates"] = date_order_names[static_cast<int>(*reading.dates)];
  if (reading.width > 0) metadata["table.columns"] = fmt::to_string(reading.width);
  std::erase_if(metadata,
                [](const auto& entry) { return entry.second.empty() || !is_utf8(entry.second); });
  return metadata;
}

Reading remembered_in(const Metadata& metadata) {
  const auto text = [&](const char* key) {
    const auto found = metadata.find(key);
    return found == metadata.end() ? std::string() : found->second;
  };
  Reading reading{
      .notation = {text("table.decimal") == "," ? ',' : '.', text("table.thousands") == "yes"},
      .encoding = text("table.encoding"),
      .weight = text("table.weight"),
      .group = text("table.group"),
      .time = text("table.time"),
      .width = to_count(text("table.columns")).value_or(0)};
  if (const std::string delimiter = text("table.delimiter"); delimiter.size() == 1)
    reading.delimiter = delimiter.front();
  const auto* const order = std::ranges::find(date_order_names, text("table.dates"));
  if (order != date_order_names.end())
    reading.dates = static_cast<DateOrder>(order - date_order_names.begin());
  std::istringstream marks(text("table.missing"));
  for (std::string mark; std::getline(marks, mark);) reading.missing.push_back(mark);
  return reading;
}

}  // namespace gprelm::tables
