#pragma once

#include <string>
#include <string_view>

#include "base/fail.hpp"
#include "gprelm/view.hpp"

namespace gprelm::cli {

using detail::Code;
using detail::fail;

/// Each writes one line to standard error.
void note(std::string_view text);
void warn(std::string_view text);

/// Text from a file, fit for a terminal: in quotes, cut short, with control characters escaped.
std::string quote(std::string_view text);

/// "1 row", "2 rows".
std::string count_of(Index count, std::string_view noun);

bool is_utf8(std::string_view text);

}  // namespace gprelm::cli
