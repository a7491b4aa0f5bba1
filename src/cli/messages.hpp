#pragma once

#include <string_view>

#include "base/fail.hpp"
#include "tables/messages.hpp"

namespace gprelm::cli {

using detail::Code;
using detail::fail;
using tables::count_of;
using tables::quote;

/// Each writes one line to standard error.
void note(std::string_view text);
void warn(std::string_view text);

/// For the table readers: prints their notes at once, with `note` and `warn`.
tables::Messages table_messages();

}  // namespace gprelm::cli
