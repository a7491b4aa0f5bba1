#pragma once

#include "gprelm/schema.hpp"

namespace gprelm::detail {

/// Checks the caller's schema against the shape of `rows`, and names the columns that have no name.
Schema complete_schema(Schema schema, const Rows& rows);

}  // namespace gprelm::detail
