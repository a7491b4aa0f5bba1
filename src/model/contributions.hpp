// Each input's contribution to a row's mean: an estimate of its Shapley value.
#pragma once

#include "backend/matrix.hpp"
#include "gprelm/model.hpp"

namespace gprelm::detail {

/// What a row is compared with: a few made-up rows, one to a column. Each input takes the means of
/// equal parts of its training distribution, in an order of its own. So none is a training row.
HostMatrix reference_rows(const Model& model);

}  // namespace gprelm::detail
