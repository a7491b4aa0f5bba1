target_sources(gprelm PRIVATE
  device_choice.cpp floor.cpp job.cpp)
