target_sources(gprelm PRIVATE
  block_predictor.cpp calibration.cpp destination.cpp joint.cpp matrices.cpp model.cpp one_row.cpp
  parts.cpp predict.cpp predictor.cpp rank.cpp request.cpp score.cpp
  file/read.cpp file/tensor_file.cpp file/upgrade_1.cpp file/write.cpp)
