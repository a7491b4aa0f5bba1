#pragma once

#include <map>
#include <string>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm {

/// One input or target. You give `name`, `categories` and `date`. A fit learns the other fields,
/// and ignores any values that you put there.
struct Column {
  std::string name{};  ///< UTF-8. Left empty, it becomes x1, x2, ... or y1, y2, ...

  /// Empty for a numeric column. Otherwise the column holds codes that index this list from 0, and
  /// an input may also hold -1 for "none of these".
  std::vector<std::string> categories{};

  double offset = 0;  ///< The model sees (value - offset) / scale.
  double scale = 1;   ///< Scaling sets it to 0 for a constant input, which is then ignored.
  double fill = 0;    ///< The training mean, which stands in for NaN when imputing.
  Index missing = 0;  ///< The number of training rows in which the column was NaN.

  /// Whether a numeric input holds seconds since 1970 (UTC). The layer then also sees each value's
  /// place in the day, the week and the year.
  bool date = false;
};

/// The columns of a table. A single target with categories makes the task classification.
struct Schema {
  std::vector<Column> inputs{};
  std::vector<Column> targets{};
  /// UTF-8 text that a model and its file keep for you, and that the library never reads. The
  /// command line and Python record there how the table was read; see docs/model-file.md.
  std::map<std::string, std::string> metadata{};

  [[nodiscard]] bool classifies() const {
    return targets.size() == 1 && !targets.front().categories.empty();
  }
};

}  // namespace gprelm
