#include "data/dates.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace gprelm::detail {
namespace {

constexpr double day_seconds = 86'400;
constexpr std::array periods{day_seconds, 7 * day_seconds, 365.2425 * day_seconds};

/// Dates without a time of day all have one place in the day, and weekly ones one in the week.
bool place_varies(const Sample& sample, Index column, double period) {
  std::optional<double> first;
  for (Index row = 0; row < sample.size(); ++row) {
    const double time = sample.x(column, row);
    if (std::isnan(time)) continue;
    if (!first) first = time;
    if (std::remainder(time - *first, period) != 0) return true;
  }
  return false;
}

}  // namespace

void add_cycles(const Survey& survey, std::vector<Term>& terms) {
  for (Index column = 0; column < std::ssize(survey.inputs); ++column) {
    if (!survey.schema.inputs[column].date) continue;
    const double span = survey.inputs[column].high - survey.inputs[column].low;
    for (const double period : periods) {
      // Part of a cycle tells no more than the time does, and nothing of the rest of the cycle.
      if (span < 0.8 * period || !place_varies(survey.sample, column, period)) continue;
      for (const double offset : {0.0, -period / 4}) {
        terms.push_back({Term::Kind::cycle, column, offset, 2 * std::numbers::pi / period});
      }
    }
  }
}

}  // namespace gprelm::detail
