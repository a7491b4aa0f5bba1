#pragma once

#include "gprelm/schema.hpp"

namespace gprelm::detail {

/// Checks the caller's schema against the shape of `rows`, and names the columns that have no name.
/// Inputs may have more categories if those will be encoded by their `effects`.
Schema complete_schema(Schema schema, const Rows& rows, bool effects);

}  // namespace gprelm::detail
