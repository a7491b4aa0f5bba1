// The Gram matrix of a layer of centres, for little more than its SYRK.
//
// Whitening each row costs as much as the SYRK itself. Whitening only the sum costs nothing, but
// magnifies its rounding errors by the condition number of the centres' kernel matrix. Nearly all
// of that comes from the large part which the kernel values have in common, and the first few
// centres span that part. So only those are whitened row by row, and the rest afterwards.
#pragma once

#include <optional>

#include "data/sample.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {

/// How many centres must be whitened row by row, for a solve at this noise to keep six digits.
/// `sample` stands for rows of so much weight. Nothing if even all of them are too few.
std::optional<Index> plan_whitening(Job& job, const Network& network, const Sample& sample,
                                    double total_weight, double noise);

Gram late_whitened_gram(Job& job, const Network& network, Index early, Source& source, Index rows);

}  // namespace gprelm::detail
