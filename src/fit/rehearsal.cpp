#include "fit/rehearsal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/group_folds.hpp"
#include "fit/fit.hpp"
#include "fit/kept_rows.hpp"
#include "model/model.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {
namespace {

/// A rehearsal leaves out one of so many parts: of the groups, or the last in time.
constexpr Index rehearsal_parts = 5;
/// More rehearsals follow until so many groups have been forecast, or all have.
constexpr std::size_t enough_groups = 1000;

template <class Wanted>
Sample rows_where(const Sample& rows, const Wanted& wanted) {
  std::vector<Index> chosen;
  const Index most = most_kept_rows(rows.x.rows + rows.y.rows);
  for (Index row = 0; row < rows.size() && std::ssize(chosen) < most; ++row) {
    if (wanted(rows.group(row), rows.times.empty() ? NAN : rows.times[row])) chosen.push_back(row);
  }
  return rows.take(chosen);
}

Forecasts forecast(Job& job, const Predictor& model, Sample rows, Wanted wanted) {
  const Evaluation predicted =
      evaluate(job, model.network.for_new_rows(),
               model.posterior_on(job, wanted == Wanted::leverage), rows.x.table(), wanted);
  HostMatrix outputs(model.outputs(), rows.size());
  std::vector<double> leverages;
  for (Index row = 0; row < rows.size(); ++row) {
    for (Index at = 0; at < outputs.rows; ++at) {
      const Column& target = model.schema.targets[model.schema.classifies() ? 0 : at];
      outputs(at, row) = target.offset + target.scale * predicted.mean(at, row);
    }
    if (wanted == Wanted::leverage)
      leverages.push_back(predicted.leverage(row) + predicted.missed(row) / model.posterior.noise);
  }
  const double ratio = leverages.empty() ? 1
                                         : Quantiles(leverages, rows.counts).at(0.99) /
                                               (model.calibration.leverage_limit + 1e-300);
  return {std::move(rows), std::move(outputs), clip(ratio, 1, 1e12)};
}

/// The rehearsal is the real forecast at 4/5 of its scale, and drift has had that much less time.
/// What it adds to the squared error grows with the time for a random walk, and with its square for
/// a trend. The power here lies between the two.
void allow_for_longer_drift(const std::vector<double>& errors_without_drift, Forecasts& forecasts) {
  const double growth = std::pow(rehearsal_parts / (rehearsal_parts - 1.0), 1.5);
  const Sample& rows = forecasts.rows;
  for (Index at = 0; at < rows.y.rows; ++at) {
    double squares = 1e-300;
    for (Index row = 0; row < rows.size(); ++row)
      squares += rows.weights[row] * std::pow(rows.y(at, row) - forecasts.outputs(at, row), 2);
    const double drift =
        std::max(1 - std::pow(errors_without_drift[at], 2) * rows.total_weight() / squares, 0.0);
    for (Index row = 0; row < rows.size(); ++row) {
      double& output = forecasts.outputs(at, row);
      output = std::lerp(rows.y(at, row), output, std::sqrt(1 + (growth - 1) * drift));
    }
  }
}

/// The last time that a rehearsal sees.
double last_time_seen(const Sample& sample) {
  std::vector<double> times = sample.times;
  std::ranges::sort(times);
  if (times.front() == times.back())
    fail(Code::data, "all the rows have the time {}, so none is later; give other times, or none",
         times.front());
  const double wanted = times[(std::ssize(times) - 1) * (rehearsal_parts - 1) / rehearsal_parts];
  return wanted < times.back() ? wanted : std::ranges::lower_bound(times, wanted)[-1];
}

Forecasts take(const Forecasts& from, std::span<const Index> chosen) {
  const Sample outputs{from.outputs, {0, from.outputs.cols}, from.rows.counts, from.rows.weights};
  return {from.rows.take(chosen), outputs.take(chosen).x, from.leverage_ratio};
}

/// A class that came late could not be forecast, but the real fit knows it. Its rows would only
/// make all the probabilities look too sure.
Sample without_new_classes(const Schema& schema, const Sample& rows, const Sample& seen) {
  if (!schema.classifies()) return rows;
  const std::unordered_set<double> classes(seen.y.values.begin(), seen.y.values.end());
  std::vector<Index> known;
  for (Index row = 0; row < rows.size(); ++row) {
    if (classes.contains(rows.y(0, row))) known.push_back(row);
  }
  return known.empty() ? rows : rows.take(known);
}

/// A few vast groups would decide the calibration, though each is one accident. So a group keeps at
/// most a few times the median group's rows.
Forecasts without_vast_groups(const Forecasts& all) {
  constexpr double most_relative_rows = 4;
  std::unordered_map<double, double> sizes;
  for (const double group : all.rows.groups) ++sizes[group];
  std::vector<double> list;
  list.reserve(sizes.size());
  for (auto& [group, size] : sizes) list.push_back(std::exchange(size, 0));
  const double most = most_relative_rows * median_of(list);
  std::vector<Index> chosen;
  for (Index row = 0; row < all.rows.size(); ++row) {
    if (++sizes[all.rows.groups[row]] <= most) chosen.push_back(row);
  }
  return take(all, chosen);
}

}  // namespace

bool can_rehearse(const Sample& sample, const Structure& structure) {
  const auto varies = [](const std::vector<double>& values) {
    return std::ranges::min(values) < std::ranges::max(values);
  };
  return (!structure.groups || varies(sample.groups)) && (!structure.times || varies(sample.times));
}

Forecasts rehearse(Job& job, Source& source, const Survey& survey, const Structure& structure,
                   FitOptions options) {
  options.transform = Transform::none;  // The source has applied it.
  const Sample& sample = survey.largest_sample();
  const double last_time = structure.times ? last_time_seen(sample) : HUGE_VAL;
  // These must not be the hold-out's folds, which a rehearsal draws from what is left.
  const GroupFolds folds(sample, structure.groups ? rehearsal_parts : 1, ~options.seed);

  std::vector<Forecasts> parts;
  std::unordered_set<double> groups;
  for (Index fold = 0; fold < folds.count() && groups.size() < enough_groups; ++fold) {
    const auto is_seen = [&](double group, double time) {
      return !(time > last_time) && (!structure.groups || folds.of(group) != fold);
    };
    Sample unseen = rows_where(sample, [&](double group, double time) {
      return !(time <= last_time) && folds.of(group) == fold;
    });
    if (unseen.size() == 0 || rows_where(sample, is_seen).size() == 0) continue;
    groups.insert(unseen.groups.begin(), unseen.groups.end());

    PreparedRows seen(job, source, {.takes = is_seen});
    Survey part = survey_rows(job, seen, options);
    hold_rows_out(job, part, options);
    const Model model = fit_on_layer(job, seen, part, {}, choose_layer(job, part, options), options,
                                     Advice::withheld);
    if (structure.times) unseen = without_new_classes(survey.schema, unseen, part.sample);
    parts.push_back(forecast(job, predictor_of(model), std::move(unseen), Wanted::leverage));
    if (structure.times && !survey.schema.classifies())
      allow_for_longer_drift(model.info().estimated_error, parts.back());
  }
  if (parts.empty()) {
    fail(Code::data, "{}, so the error on new groups cannot be judged; give other groups, or none",
         folds.count() < 2 ? "all the rows are of one group"
                           : "no group has late rows while another has early ones");
  }
  if (constexpr std::size_t few_groups = 20; structure.groups && groups.size() < few_groups) {
    job.warn(fmt::format(
        "only {} groups could be held out, so the error estimate and the intervals are rough",
        groups.size()));
  }
  return structure.groups ? without_vast_groups(join(parts)) : join(parts);
}

Forecasts forecast_new_rows(Job& job, const Predictor& predictor, const TrainingState& training,
                            const Sample& rows) {
  const Structure& structure = training.recipe.structure;
  if (!structure.any()) return {};
  if (structure.groups && rows.groups.empty()) {
    job.warn(
        "the model was fitted with groups but these rows have none, so they do not count in its "
        "error estimate or intervals; give their groups too");
    return {};
  }
  // A group that the kept rows have missed is one of thousands, and has had little effect.
  std::unordered_set<double> new_groups(rows.groups.begin(), rows.groups.end());
  double last_time = -HUGE_VAL;
  for (const Sample* known : {&training.rows.kept.rows, &training.rows.forecasts.rows}) {
    for (const double group : known->groups) new_groups.erase(group);
    for (const double time : known->times) last_time = std::fmax(last_time, time);
  }
  Sample unseen = rows_where(rows, [&](double group, double time) {
    return !(time < last_time) && (!structure.groups || new_groups.contains(group));
  });
  if (unseen.size() == 0) return {};
  if (structure.times)
    unseen = without_new_classes(predictor.schema, unseen, training.rows.kept.rows);
  Forecasts forecasts = forecast(job, predictor, std::move(unseen), Wanted::mean);
  forecasts.leverage_ratio = training.rows.forecasts.leverage_ratio;
  return structure.groups ? without_vast_groups(forecasts) : forecasts;
}

Forecasts join(std::span<const Forecasts> parts) {
  Forecasts all;
  double logs = 0;
  for (const Forecasts& part : parts) {
    if (part.rows.size() == 0) continue;
    all.rows.append(part.rows);
    append_columns(part.outputs, all.outputs);
    logs += static_cast<double>(part.rows.size()) * std::log(part.leverage_ratio);
  }
  if (all.rows.size() == 0) return all;
  all.leverage_ratio = clip(std::exp(logs / static_cast<double>(all.rows.size())), 1, 1e12);
  // Parts that were fitted like one model may each have that model's forecasts.
  std::unordered_set<double> known;
  std::vector<Index> order;
  for (Index row = 0; const double key : keys_of(all.rows, 0)) {
    if (known.insert(key).second) order.push_back(row);
    ++row;
  }
  // The newest row seeds it, so that no place in the list is safe from one join to the next.
  Random(keyed_row(all.rows.rows(), all.rows.size() - 1, 0).key, Random::Purpose::folds)
      .shuffle(order);
  const Index most = most_kept_rows(all.rows.x.rows + all.rows.y.rows);
  return take(all, std::span(order).first(std::min<std::size_t>(order.size(), most)));
}

Forecasts thinned(const Forecasts& forecasts, double fraction, Index coming) {
  constexpr Index fewest_forecasts = 200;
  const Index size = forecasts.rows.size();
  const auto wanted = std::max<Index>(std::llround(fraction * static_cast<double>(size)),
                                      fewest_forecasts - coming);
  std::vector<Index> first(static_cast<std::size_t>(std::min(wanted, size)));
  std::iota(first.begin(), first.end(), 0);
  return take(forecasts, first);
}

}  // namespace gprelm::detail
