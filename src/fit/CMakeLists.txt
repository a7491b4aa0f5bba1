target_sources(gprelm PRIVATE
  averaging.cpp blueprint.cpp calibrate.cpp centres.cpp exact_process.cpp finish.cpp first_pass.cpp
  fit.cpp importance.cpp kept_rows.cpp kernel_fit.cpp likelihood.cpp likeness.cpp new_classes.cpp
  new_process_rows.cpp new_rows.cpp precision.cpp process_nodes.cpp route.cpp settings.cpp solve.cpp
  update.cpp workload.cpp team/team.cpp team/team_log_loss.cpp
  validation/fold.cpp validation/validate.cpp)
