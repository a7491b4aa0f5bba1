target_sources(gprelm PRIVATE
  checks.cpp encoding.cpp sample.cpp survey.cpp)
