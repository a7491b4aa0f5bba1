// The list of `Info`'s fields, from which the command line's JSON, C and Python take their names.
//
// To add a field, append it to `Info`, add a line here, and give its type in
// python/gprelm/_info.py, which type checkers read. Tests fail if either step is left out.
#pragma once

#include "gprelm/model.hpp"

namespace gprelm::detail {

/// Calls `visit(name, value)` for each field, in the order in which reports give them.
template <class Visit>
void for_each_field(const Info& info, const Visit& visit) {
  visit("rows", info.rows);
  visit("inputs", info.inputs);
  visit("outputs", info.outputs);
  visit("method", info.method);
  visit("layer", info.layer);
  visit("hidden", info.hidden);
  visit("ridge_nodes", info.ridge_nodes);
  visit("box_nodes", info.box_nodes);
  visit("local_nodes", info.local_nodes);
  visit("likelihood", info.likelihood);
  visit("transform", info.transform);
  visit("sigma", info.sigma);
  visit("target_sigmas", info.target_sigmas);
  visit("lambda2", info.lambda2);
  visit("degree", info.degree);
  visit("centres", info.centres);
  visit("layers", info.layers);
  visit("jitter", info.jitter);
  visit("condition", info.condition);
  visit("has_variance", info.has_variance);
  visit("seed", info.seed);
  visit("solver", info.solver);
  visit("route", info.route);
  visit("precision", info.precision);
  visit("bits", info.bits);
  visit("rounding_ridge", info.rounding_ridge);
  visit("device", info.device);
  visit("log_marginal_likelihood", info.log_marginal_likelihood);
  visit("estimated_error", info.estimated_error);
  visit("held_out_by", info.held_out_by);
  visit("calibration_rows", info.calibration_rows);
  visit("importance", info.importance);
  visit("warnings", info.warnings);
}

}  // namespace gprelm::detail
