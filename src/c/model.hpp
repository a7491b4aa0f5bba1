#pragma once

#include <string>
#include <vector>

#include "c/boundary.hpp"
#include "gprelm/gprelm.h"
#include "gprelm/model.hpp"

/// A model, and the C forms of its lists, which point into it.
struct gprelm_model {
  explicit gprelm_model(gprelm::Model fitted);
  gprelm_model(const gprelm_model&) = delete;
  gprelm_model& operator=(const gprelm_model&) = delete;

  gprelm::Model model;
  std::vector<std::vector<const char*>> categories;
  std::vector<gprelm_column> inputs;
  std::vector<gprelm_column> targets;

  /// The fields of the model's `Info`, by name.
  gprelm::detail::c::Fields<std::string> texts;
  gprelm::detail::c::Fields<std::vector<double>> numbers;
};
