target_sources(gprelm PRIVATE
  block_predictor.cpp calibration.cpp data.cpp destination.cpp matrices.cpp one_row.cpp parts.cpp
  predict.cpp rank.cpp request.cpp score.cpp file/load.cpp file/tensor_file.cpp)
