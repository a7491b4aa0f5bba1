#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  template <class T>
  using Fields = std::vector<std::pair<std::string_view, T>>;
  Fields<std::string> texts;
  Fields<std::vector<double>> numbers;
};
