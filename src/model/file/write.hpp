// From a model to a file of the present format.
#pragma once

#include <filesystem>

#include "data/tensors.hpp"
#include "gprelm/model.hpp"
#include "model/file/stored.hpp"

namespace gprelm::detail {

struct StoredModel {
  stored::Description description;
  Tensors tensors;
};

/// The model must outlive the result, which does not copy its arrays.
StoredModel store_model(const Model& model, bool with_training);

void save_stored(const StoredModel& model, const std::filesystem::path& path);

}  // namespace gprelm::detail
