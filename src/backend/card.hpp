#pragma once

#include <string>

#include "gprelm/view.hpp"

namespace gprelm::detail {

/// What is known of a GPU before it is opened.
struct Card {
  int device = 0;
  double float64_rate = 0;  ///< Operations a second, at the peak.
  double int8_rate = 0;
  Index memory = 0;        ///< Bytes in all, free or not.
  bool warm = false;       ///< Whether this process has run a job on it.
  std::string obstacle{};  ///< Why it cannot be used. One without may still turn out to be busy.
};

}  // namespace gprelm::detail
