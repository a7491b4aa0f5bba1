target_sources(gprelm PRIVATE
  network.cpp pass.cpp)
