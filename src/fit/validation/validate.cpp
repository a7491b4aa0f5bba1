// Cross-validation: the grid, the folds, and the means over them.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "data/callers_rows.hpp"
#include "data/whole_table.hpp"
#include "fit/first_pass.hpp"
#include "fit/settings.hpp"
#include "fit/validation/fold.hpp"
#include "fit/validation/folds.hpp"
#include "fit/wild_targets.hpp"
#include "fit/workload.hpp"
#include "layers/grow/tuning.hpp"
#include "posterior/primal.hpp"

namespace gprelm {
namespace detail {
namespace {

constexpr double most_settings = 1e5;
constexpr Index most_repeats = 10000;

template <class T>
void expand(std::vector<FitOptions>& settings, const std::vector<T>& values,
            std::optional<T> FitOptions::*field) {
  if (values.empty()) return;
  std::vector<FitOptions> more;
  for (const FitOptions& setting : settings) {
    for (const T& value : values) more.emplace_back(setting).*field = value;
  }
  settings = std::move(more);
}

Grid grid_of(const ValidationOptions& options) {
  const auto size = [](const auto& list) { return std::max<Index>(std::ssize(list), 1); };
  double total = 1;
  for (const Index count :
       {size(options.hidden), size(options.lambda2), size(options.degree), size(options.sigma)}) {
    total *= static_cast<double>(count);
  }
  if (total > most_settings) {
    fail(Code::option, "the grid has {} settings; use at most {}", total, most_settings);
  }
  Grid grid{{options.fit},
            size(options.lambda2) * size(options.degree) * size(options.sigma),
            size(options.sigma)};
  // With centres the kernel is part of the layer, and an open lambda2 depends on sigma.
  if (options.fit.centres) {
    const bool open =
        options.fit.method == Method::rbf && !options.fit.lambda2 && options.lambda2.empty();
    grid.per_layer = open ? 1 : grid.per_kernel;
  }
  grid.settings.front().schema = {};
  grid.settings.front().progress = {};
  expand(grid.settings, options.hidden, &FitOptions::hidden);
  expand(grid.settings, options.lambda2, &FitOptions::lambda2);
  expand(grid.settings, options.degree, &FitOptions::degree);
  expand(grid.settings, options.sigma, &FitOptions::sigma);
  for (FitOptions& setting : grid.settings) setting = with_defaults(setting);
  return grid;
}

/// The means of one setting over the folds.
class Summary {
 public:
  void add(const Trial& fold) {
    const auto note = [](Moments& moments, std::optional<double> value) {
      if (value) moments.merge({1, *value, 0, *value, *value});
    };
    for (std::size_t at = 0; at < measures.size(); ++at) {
      note(train_[at], fold.train.*measures[at]);
      note(test_[at], fold.test.*measures[at]);
    }
    note(train_seconds_, fold.train_seconds);
    note(test_seconds_, fold.test_seconds);
    note(train_rows_, static_cast<double>(fold.train.rows));
    note(test_rows_, static_cast<double>(fold.test.rows));
    jitter_ = std::max(jitter_, fold.jitter);
  }

  [[nodiscard]] Trial result(const FitOptions& setting) const {
    Trial trial{setting.hidden, setting.sigma, setting.lambda2, setting.degree};
    trial.train.rows = std::llround(train_rows_.mean);
    trial.test.rows = std::llround(test_rows_.mean);
    for (std::size_t at = 0; at < measures.size(); ++at) {
      if (train_[at].count > 0) trial.train.*measures[at] = train_[at].mean;
      if (test_[at].count > 0) trial.test.*measures[at] = test_[at].mean;
    }
    const Moments& main = trial.test.accuracy ? test_.back() : test_.front();
    trial.test_deviation = std::sqrt(main.squared_deviations / (main.count - 1));
    trial.jitter = jitter_;
    trial.train_seconds = train_seconds_.mean;
    trial.test_seconds = test_seconds_.mean;
    return trial;
  }

 private:
  static constexpr std::array measures{
      &Scores::rmse,           &Scores::mae,      &Scores::r2,  &Scores::coverage,
      &Scores::interval_score, &Scores::log_loss, &Scores::auc, &Scores::accuracy};
  std::array<Moments, measures.size()> train_{};
  std::array<Moments, measures.size()> test_{};
  Moments train_seconds_{};
  Moments test_seconds_{};
  Moments train_rows_{};
  Moments test_rows_{};
  double jitter_ = 0;
};

/// A small fold cannot keep several threads busy, so they take one each.
int folds_at_once(Job& job, const Survey& survey, const FitOptions& widest, Index folds) {
  const int workers = static_cast<int>(std::min<Index>(job.threads(), folds));
  const double values =
      3 * survey.weights.count * survey.weights.count +
      primal_values(widest.centres.value_or(widest.hidden.value_or(tuning.most_nodes)),
                    std::ssize(survey.inputs), std::ssize(survey.targets));
  const bool small = survey.weights.count <= 8192 && job.has_room(workers * values);
  return small && job.backend().device() == host ? workers : 1;
}

std::vector<Trial> run_split(Job& job, const Grid& grid, const Folds& folds, Index number) {
  const Folds::Split split = folds.split(number);
  return run_fold(job, grid, folds.rows_of(split.train), folds.rows_of(split.test),
                  grid.settings.front().seed + static_cast<std::uint64_t>(number));
}

/// Runs the folds, `workers` at a time, and sums them in order.
std::vector<Summary> run_folds(Job& job, const Grid& grid, const Folds& folds, int workers,
                               std::atomic<Index>& done) {
  std::vector<Summary> summaries(grid.settings.size());
  // Threads meet only after many folds, but not so many that their results pile up.
  const Index batch = Index{workers} * std::clamp<Index>(20000 / std::ssize(summaries), 1, 64);
  for (Index first = 0; first < folds.count(); first += batch) {
    std::vector<std::vector<Trial>> results(
        static_cast<std::size_t>(std::min(batch, folds.count() - first)));
    std::vector<std::vector<std::string>> warnings(results.size());
    std::atomic<Index> next = 0;
    std::atomic<bool> stop = false;
    run_workers(workers, [&](int /*worker*/) {
      try {
        for (Index at = next++; at < std::ssize(results) && !stop; at = next++, ++done) {
          if (workers == 1) {
            results[at] = run_split(job, grid, folds, first + at);
            continue;
          }
          Job own({.device = "cpu", .threads = job.threads() / workers});
          results[at] = run_split(own, grid, folds, first + at);
          warnings[at] = own.warnings();
        }
      } catch (...) {
        stop = true;
        throw;
      }
    });
    for (std::size_t at = 0; at < results.size(); ++at) {
      for (std::string& warning : warnings[at]) job.warn(std::move(warning));
      for (std::size_t i = 0; i < summaries.size(); ++i) summaries[i].add(results[at][i]);
    }
  }
  return summaries;
}

}  // namespace
}  // namespace detail

Validation cross_validate(const Rows& given, const ValidationOptions& options) {
  using namespace detail;
  if (options.folds < 2) fail(Code::option, "folds is {}; use 2 or more", options.folds);
  if (options.repeats < 1 || options.repeats > most_repeats) {
    fail(Code::option, "repeats is {}; use 1 to {}", options.repeats, most_repeats);
  }
  std::atomic<Index> done = 0;
  Index total = 0;
  const ProgressCallback by_folds = [&](const Progress& /*inner*/) {
    return !options.fit.progress || options.fit.progress({"validating", done, total});
  };
  const Call call(by_folds);
  const Rows rows = with_strides(given);
  Grid grid = grid_of(options);
  Job job(options.fit.compute);

  // A survey of all the rows finds a bad one under its own number.
  FitOptions widest = *std::ranges::max_element(grid.settings, {}, &FitOptions::hidden);
  widest.schema = options.fit.schema;
  WholeTable source(rows);
  PreparedRows transformed_rows(job, source, {widest.transform});
  const Survey whole = survey_rows(job, transformed_rows, widest);
  warn_of_wild_targets(job, whole, widest.transform, &transformed_rows);
  grid.schema = whole.schema;
  const Folds folds(job, rows, options, whole.schema.classifies(), whole.sample.most_copies);
  total = folds.count() * (grid.settings.size() > 1 ? 2 : 1);

  const auto run = [&](const Grid& of) {
    std::vector<Summary> summaries;
    const Index layers = std::ssize(of.settings) / of.per_layer;
    job.run(rough_workload(whole, widest, folds.count() * layers), [&, before = done.load()] {
      done = before;
      summaries = run_folds(job, of, folds, folds_at_once(job, whole, widest, folds.count()), done);
    });
    return summaries;
  };
  const std::vector<Summary> summaries = run(grid);

  Validation result;
  for (std::size_t at = 0; at < summaries.size(); ++at) {
    result.trials.push_back(summaries[at].result(grid.settings[at]));
  }
  result.best = std::ranges::min_element(result.trials, {},
                                         [](const Trial& trial) {
                                           return trial.test.accuracy ? -*trial.test.accuracy
                                                                      : *trial.test.rmse;
                                         }) -
                result.trials.begin();
  // The folds' warnings differ in little but their figures.
  result.warnings = job.warnings();
  if (grid.settings.size() > 1) {
    // Calibrating every setting would undo what a grid saves, so the best is run again by itself.
    const FitOptions& best = grid.settings[result.best];
    const Scores calibrated =
        run({.settings = {best}, .schema = grid.schema}).front().result(best).test;
    for (const auto score : calibrated_scores) {
      result.trials[result.best].test.*score = calibrated.*score;
    }
  }
  result.warnings.resize(std::min<std::size_t>(result.warnings.size(), 3));
  if (const auto count = std::ranges::count_if(
          result.trials, [](const Trial& trial) { return trial.jitter > 0; })) {
    result.warnings.push_back(
        fmt::format("{} of the {} settings needed jitter in some fold", count, summaries.size()));
  }
  return result;
}

}  // namespace gprelm
