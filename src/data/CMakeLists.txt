target_sources(gprelm PRIVATE
  callers_rows.cpp checks.cpp common_rows.cpp dates.cpp effects.cpp encoding.cpp group_folds.cpp lookahead.cpp
  prepared_rows.cpp sample.cpp schema.cpp survey.cpp tensors.cpp)
