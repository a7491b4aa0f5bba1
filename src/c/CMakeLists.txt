target_sources(gprelm PRIVATE
  boundary.cpp model.cpp options.cpp predict.cpp report.cpp rows.cpp)
