// A model file taken apart, so that a test can change it as another writer might.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "support/tables.hpp"

namespace gprelm::test {

struct EditedFile {
  struct Tensor {
    std::string type;
    HostMatrix values;  ///< Its columns are the file's rows.
  };

  explicit EditedFile(std::string_view bytes);
  explicit EditedFile(const Model& model) : EditedFile(model.to_bytes()) {}

  /// Loads the file as it now is, with a right checksum.
  [[nodiscard]] Model load() const;

  std::string version;
  nlohmann::json description;
  std::map<std::string, Tensor> tensors;
};

}  // namespace gprelm::test
