target_sources(gprelm PRIVATE
  checks.cpp encoding.cpp sample.cpp schema.cpp survey.cpp tensors.cpp)
