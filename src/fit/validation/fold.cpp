#include "fit/validation/fold.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/steps.hpp"
#include "base/method.hpp"
#include "fit/blueprint.hpp"
#include "fit/first_pass.hpp"
#include "fit/fit.hpp"
#include "fit/kernel_fit.hpp"
#include "fit/likelihood.hpp"
#include "fit/rehearsal.hpp"
#include "model/tally.hpp"
#include "posterior/evaluate.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

class Stopwatch {
 public:
  /// The seconds since the last call, or since the start.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// The models of one layer, on the job's back end.
struct Models {
  Array coefficients;  ///< Each model's M columns, side by side.
  std::shared_ptr<const KernelBasis> basis{};
  std::vector<Kernel> kernels{};  ///< Each serves an equal run of the columns.
};

/// Fits the settings of one layer, and notes their jitter.
class LayerFit {
 public:
  LayerFit(Job& job, const Network& network, const Survey& survey,
           std::span<const FitOptions> settings, std::span<Trial> trials)
      : job_(job), network_(network), survey_(survey), settings_(settings), trials_(trials) {}

  /// As `fit` would, one at a time.
  Models separately(Source& train, const ChosenLayer& layer) {
    Models models{room_for(network_.width())};
    for (Index at = 0; at < std::ssize(settings_); ++at) {
      const Solution solution = solve_layer(job_, layer, train, survey_, settings_[at]);
      copy(job_.backend(), solution.posterior.coefficients, columns(models.coefficients, at, 1));
      trials_[at].jitter = solution.jitter;
    }
    return models;
  }

  /// One Gram factor, and one decomposition of it, for every sigma.
  Models by_spectrum(Source& train) {
    Backend& backend = job_.backend();
    require_primal_room(job_, network_);
    GramFactor all_rows;
    train.rewind();
    while (const std::optional<Rows> chunk = train.next()) {
      all_rows =
          with_rows(job_, network_, all_rows, *chunk, survey_.weights, all_rows.factor.empty());
    }
    const Spectrum spectrum(backend, all_rows, survey_.all_rows);
    const double least =
        std::ldexp(survey_.total_weight() * network_.row_trace(), lowest_stable_exponent);
    HostMatrix all(network_.width(), std::ssize(settings_) * network_.outputs());
    for (Index at = 0; at < std::ssize(settings_); ++at) {
      const double asked = std::pow(*settings_[at].sigma, 2);
      const double noise = asked == 0 ? 0 : std::max(asked, least);
      spectrum.coefficients(noise, columns(all.view(), at, 1));
      trials_[at].jitter = noise - asked;
    }
    return {clone(backend, borrow(backend, all.view()))};
  }

  /// One matrix of the rows' products serves every kernel.
  Models by_kernels(Index per_kernel) {
    const KernelFit fit(job_, network_, survey_, settings_.front().method);
    std::vector<KernelFit::Setting> chosen;
    for (const FitOptions& setting : settings_) chosen.push_back(fit.choose(setting));
    // Where lambda2 is left open, each sigma has its own.
    const bool open = !settings_.front().lambda2 && !settings_.front().degree;
    if (open) per_kernel = 1;

    const Index rows = fit.basis()->size();
    KernelSystem system = fit.system(rows, settings_.size() > 1);
    Models models{room_for(rows), fit.basis()};
    for (Index first = 0; first < std::ssize(chosen); first += per_kernel) {
      const Kernel& kernel = chosen[first].kernel;
      models.kernels.push_back(kernel);
      const double least = 0x1p-40 * fit.trace(kernel);
      std::vector<double> noises;
      for (Index at = first; at < first + per_kernel; ++at) noises.push_back(chosen[at].noise);
      const bool path =
          std::ranges::count_if(noises, [&](double noise) { return noise >= least; }) >=
              choleskys_per_eigendecomposition &&
          job_.has_room(3 * std::pow(rows, 2)) &&
          system.solve_path(kernel, noises, columns(models.coefficients, first, per_kernel));
      for (Index at = first; at < first + per_kernel; ++at) {
        if (path && chosen[at].noise >= least) continue;
        const Posterior posterior = system.solve(kernel, chosen[at].noise);
        copy(job_.backend(), posterior.coefficients, columns(models.coefficients, at, 1));
        trials_[at].jitter = posterior.relative_jitter;
      }
    }
    return models;
  }

 private:
  /// An eigendecomposition serves every sigma, but fewer than this are sooner solved one by one.
  static constexpr Index choleskys_per_eigendecomposition = 12;

  Array room_for(Index height) {
    const Index width = std::ssize(settings_) * network_.outputs();
    job_.require_room(2 * static_cast<double>(height * width), "the grid's coefficients",
                      "use a smaller grid");
    return make_array(job_.backend(), height, width);
  }

  [[nodiscard]] Matrix columns(Matrix all, Index first, Index count) const {
    return all.col_range(first * network_.outputs(), count * network_.outputs());
  }

  Job& job_;
  const Network& network_;
  const Survey& survey_;
  std::span<const FitOptions> settings_;
  std::span<Trial> trials_;
};

/// All the models' means at some rows.
Evaluation means(Job& job, const Network& network, const Models& models, const View& x) {
  if (!models.basis) {
    return evaluate(job, network.for_new_rows(), {.coefficients = models.coefficients}, x,
                    Wanted::mean);
  }
  const KernelBasis& basis = *models.basis;
  const Index outputs = models.coefficients.cols;
  const Index each = outputs / std::ssize(models.kernels);
  const Array result = make_array(job.backend(), outputs, x.rows);
  const Network features = network.with_targets({});
  WholeTable source({.x = x});
  Pass pass(job, features, x.rows, {.spare_rows = basis.compare_height() + basis.size()});
  pass.run(source, {}, [&](Block block) {
    const KernelBasis::Comparison comparison = basis.compare(block);
    const Matrix values = block.take(basis.size());
    for (Index at = 0; at < std::ssize(models.kernels); ++at) {
      basis.kernel_values(block.lane, models.kernels[at], comparison, values);
      block.lane.gemm(1, Op::transposed, models.coefficients.col_range(at * each, each), Op::plain,
                      values, 0, result.block(at * each, block.first, each, block.count));
    }
  });
  return {to_host(job.backend(), result), outputs};
}

std::vector<Tally> tallies_of(Job& job, const Blueprint& blueprint, const Models& models,
                              const Rows& rows) {
  const Schema& schema = blueprint.schema;
  const Network& network = blueprint.network;
  const Index outputs = network.outputs();
  std::vector<Tally> tallies(static_cast<std::size_t>(models.coefficients.cols / outputs),
                             Tally(schema));
  const Index step = std::max<Index>(256, (Index{1} << 21) / models.coefficients.cols);
  for (Index first = 0; first < rows.x.rows; first += step) {
    report_progress("scoring", first, rows.x.rows);
    const Rows part = slice(rows, first, std::min(step, rows.x.rows - first));
    const Evaluation fitted = means(job, network, models, part.x);
    for (Index row = 0; row < part.x.rows; ++row) {
      const double weight = part.weights.data == nullptr ? 1 : element(part.weights, row, 0);
      for (Index at = 0; Tally & tally : tallies) {
        tally.add_row(weight);
        if (schema.classifies()) {
          const auto label = static_cast<Index>(element(part.y, row, 0));
          tally.add_label(fitted.largest(at, outputs, row) == label, weight);
        } else {
          for (Index m = 0; m < outputs; ++m) {
            const Column& target = schema.targets[m];
            tally.add_mean(m, element(part.y, row, m),
                           untransformed(blueprint.transform,
                                         target.offset + target.scale * fitted.mean(at + m, row)),
                           weight);
          }
        }
        at += outputs;
      }
    }
  }
  return tallies;
}

void add_calibrated_scores(Job& job, const Model& model, const Rows& test, Scores& scores) {
  const Scores all =
      score(model, test, {.compute = {.device = job.device_name(), .threads = job.threads()}});
  for (const auto own : calibrated_scores) scores.*own = all.*own;
}

}  // namespace

std::vector<Trial> run_fold(Job& job, const Grid& grid, const Rows& train, const Rows& test,
                            std::uint64_t seed) {
  Stopwatch watch;
  // The widest layer decides the size of the sample.
  FitOptions options = *std::ranges::max_element(grid.settings, {}, &FitOptions::hidden);
  options.seed = seed;
  options.schema = grid.schema;
  WholeTable table(train);
  Intake intake = take_in(job, table, options);
  Survey& survey = intake.survey;
  PreparedRows source(job, table, intake.preparation);
  hold_rows_out(job, survey, options);
  const double survey_seconds_each = watch.lap() / static_cast<double>(grid.settings.size());

  std::vector<Trial> all(grid.settings.size());
  const auto count = static_cast<std::size_t>(grid.per_layer);
  for (std::size_t first = 0; first < all.size(); first += count) {
    const auto settings = std::span(grid.settings).subspan(first, count);
    const auto trials = std::span(all).subspan(first, count);
    options = settings.front();
    options.seed = seed;
    const ChosenLayer layer = choose_layer(job, survey, options);
    const Network& network = layer.blueprint.network;
    LayerFit fit(job, network, survey, settings, trials);
    Models models;
    if (needs_kernel_matrix(options)) {
      models = fit.by_kernels(grid.per_kernel);
    } else if (count > 1 && !layer.logistic() && options.solver != Solver::dual &&
               network.width() <= cpu::most_svd_order) {
      models = fit.by_spectrum(source);
    } else {
      models = fit.separately(source, layer);
    }
    job.backend().synchronize();
    const double train_seconds = survey_seconds_each + watch.lap() / static_cast<double>(count);
    const std::vector<Tally> tested = tallies_of(job, layer.blueprint, models, test);
    const double test_seconds = watch.lap() / static_cast<double>(count);
    const std::vector<Tally> trained = tallies_of(job, layer.blueprint, models, train);
    watch.lap();
    for (std::size_t at = 0; at < count; ++at) {
      trials[at].train = trained[at].scores();
      trials[at].test = tested[at].scores();
      trials[at].train_seconds = train_seconds;
      trials[at].test_seconds = test_seconds;
    }
    if (all.size() == 1 && can_rehearse(survey.sample, intake.structure)) {
      const Model model =
          fit_on_layer(job, source, survey, intake.structure, layer, options, Advice::withheld);
      add_calibrated_scores(job, model, test, all.front().test);
    }
  }
  return all;
}

}  // namespace gprelm::detail
