target_sources(gprelm PRIVATE
  calibrate.cpp draft.cpp fit.cpp importance.cpp kept_rows.cpp kernel_fit.cpp likeness.cpp
  new_rows.cpp precision.cpp settings.cpp solve.cpp update.cpp team/team.cpp validation/fold.cpp
  validation/validate.cpp)
