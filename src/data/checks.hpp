// The boundary: what callers' tables must look like, and the messages when they do not.
#pragma once

#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/job.hpp"
#include "gprelm/schema.hpp"

namespace gprelm::detail {

/// `cols` is the number of columns that `view` must have.
void check_shape(const View& view, std::string_view name, Index cols);
void check_shapes(const Rows& rows, const Schema& schema);
void check_shapes(const Rows& rows, Index inputs, Index targets);

struct Allowance {
  bool missing = false;       ///< NaN.
  bool unknown_code = false;  ///< The code -1.
};

/// An input may always be of an unknown category, and may be missing if the model imputes.
inline Allowance input_allowance(bool impute) { return {.missing = impute, .unknown_code = true}; }

std::vector<Rule> rules_of(const std::vector<Column>& columns, Allowance allowance);

/// Checks the values of `view`, whose first row is row `first` (from 0) of the caller's data, and
/// summarises its columns over the rows whose weight is above 0.
std::vector<Moments> check_values(Job& job, const View& view, const char* name,
                                  const std::vector<Column>& columns, Allowance allowance,
                                  const View& weights = {}, Index first = 0);

/// Returns the summary of the weights above 0. Rows without weights count 1 each.
Moments check_weights(Job& job, const Rows& rows, Index first = 0);

/// Throws unless any groups and times are finite.
void check_groups_and_times(Job& job, const Rows& rows, Index first = 0);

}  // namespace gprelm::detail
