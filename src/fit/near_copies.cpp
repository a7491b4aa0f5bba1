#include "fit/near_copies.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "layers/grow/tuning.hpp"

namespace gprelm::detail {
namespace {

using Members = std::vector<std::vector<Index>>;

/// Each group's rows, in the order in which the groups first come.
Members members_of(const Sample& sample) {
  std::unordered_map<double, std::size_t> numbers;
  Members members;
  for (Index row = 0; row < sample.size(); ++row) {
    const std::size_t number =
        numbers.try_emplace(sample.groups[row], members.size()).first->second;
    if (number == members.size()) members.emplace_back();
    members[number].push_back(row);
  }
  return members;
}

bool are_near_copies(const Sample& sample, const Members& members) {
  constexpr double most_variance_within = 0.1;  // Of an input's whole variance.
  for (Index col = 0; col < sample.x.rows; ++col) {
    Moments all{};
    double squares = 0;
    double freedom = 0;
    for (const std::vector<Index>& rows : members) {
      Moments own{};
      for (const Index row : rows) {
        const double value = sample.x(col, row);
        if (!std::isnan(value)) own.merge({1, value, 0, value, value});
      }
      all.merge(own);
      squares += own.squared_deviations;
      freedom += std::max(own.count - 1, 0.0);
    }
    if (squares * all.count > most_variance_within * all.squared_deviations * freedom) return false;
  }
  return true;
}

/// `rows` is the number in the whole table, whose groups are larger than a sample's.
Sample first_of_each(const Sample& sample, const Members& members, double rows, bool classes) {
  double others = 0;  // In a row's group, on average.
  for (const std::vector<Index>& own : members) {
    others +=
        static_cast<double>(own.size() * (own.size() - 1)) / static_cast<double>(sample.size());
  }
  const double growth = (1 + others * rows / sample.total_count()) / (1 + others);
  Sample result;
  for (const std::vector<Index>& own : members) {
    result.append(sample, own.front());
    const Sample group = sample.take(own);
    const double weight = group.total_weight();
    result.counts.back() = 1;
    result.weights.back() = growth * weight;
    for (Index target = 0; target < group.y.rows && !classes; ++target) {
      double& mean = result.y(target, result.size() - 1) = 0;
      for (Index row = 0; row < group.size(); ++row)
        mean += group.weights[row] / weight * group.y(target, row);
    }
  }
  return result;
}

}  // namespace

std::optional<Survey> with_one_row_for_each_group(const Survey& survey) {
  const Sample& sample = survey.sample;
  if (sample.groups.empty() || !sample.times.empty()) return {};
  const Members members = members_of(sample);
  if (3 * std::ssize(members) > 2 * sample.size() || members.size() < 2 ||
      !are_near_copies(sample, members))
    return {};

  const bool classes = survey.schema.classifies();
  Survey result = survey;
  result.sample = first_of_each(sample, members, survey.weights.count, classes);
  if (survey.larger_sample.size() > 0) {
    result.larger_sample = first_of_each(survey.larger_sample, members_of(survey.larger_sample),
                                         survey.weights.count, classes);
  }
  result.weights = moments_of(result.sample.weights);
  result.weights.count =
      std::max(std::round(survey.total_weight() / result.weights.mean), result.weights.count);
  // Whole groups are held out, and their rows come first.
  result.held_out = std::ranges::count_if(
      members, [&](const auto& rows) { return rows.front() < survey.held_out; });
  if (result.held_out < tuning.fewest_held_out_inputs) result.held_out = 0;
  return result;
}

}  // namespace gprelm::detail
