target_sources(gprelm PRIVATE
  averaging.cpp blueprint.cpp calibrate.cpp centres.cpp exact_process.cpp few_rows.cpp
  finish.cpp first_pass.cpp fit.cpp importance.cpp kept_rows.cpp kernel_fit.cpp left_out.cpp
  likelihood.cpp likeness.cpp near_copies.cpp new_classes.cpp new_process_rows.cpp new_rows.cpp
  noise_model.cpp
  precision.cpp process_nodes.cpp rehearsal.cpp route.cpp row_intake.cpp settings.cpp solve.cpp
  suitability.cpp totals.cpp transform_advice.cpp update.cpp weights.cpp wild_targets.cpp workload.cpp
  team/team.cpp team/team_log_loss.cpp
  validation/fold.cpp validation/folds.cpp validation/validate.cpp)
