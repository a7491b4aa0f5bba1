#pragma once

#include "data/tensors.hpp"
#include "model/file/stored.hpp"

namespace gprelm::detail {

/// Takes the contents of a file of format 1 to those of format 2: it returns the description, and
/// changes the tensors. The reader then checks them like any others.
stored::Description upgrade_format_1(const nlohmann::json& description, Tensors& tensors);

}  // namespace gprelm::detail
