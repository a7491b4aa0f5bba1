target_sources(gprelm PRIVATE
  auc.cpp block_predictor.cpp calibration.cpp contributions.cpp destination.cpp in_place.cpp
  joint.cpp leave_one_out.cpp matrices.cpp model.cpp parts.cpp predict.cpp predictor.cpp rank.cpp
  request.cpp score.cpp
  file/export.cpp file/packing.cpp file/read.cpp file/read_training.cpp file/tensor_file.cpp
  file/upgrade_1.cpp file/whole_codes.cpp file/write.cpp)
