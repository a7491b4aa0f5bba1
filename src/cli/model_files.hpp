// What keeps a command from losing the user's files and rows.
#pragma once

#include <string>

namespace gprelm::cli {

/// Each throws if writing a model, or a table, there would destroy a file of the other sort. With
/// `-o *.csv` the shell makes the first table the output.
void refuse_to_replace_other_than_model(const std::string& output);
void refuse_to_replace_model(const std::string& output);

/// Makes the updates of one model file take turns, so that each starts from the last one's result.
/// It is held from before the model is read until after it is replaced.
class UpdateLock {
 public:
  /// Does nothing unless `output` is the model. Otherwise it waits for its turn.
  UpdateLock(const std::string& model, const std::string& output);
  ~UpdateLock();
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;

 private:
  int descriptor_ = -1;
};

}  // namespace gprelm::cli
