target_sources(gprelm PRIVATE
  checks.cpp effects.cpp encoding.cpp sample.cpp schema.cpp survey.cpp tensors.cpp)
