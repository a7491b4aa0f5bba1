#include "layers/process/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "layers/process/tuning.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {
namespace {

using Candidate = ProcessSearch::Candidate;

/// Gaussian, Matern 5/2 and Matern 3/2, each for a length scale of 1.
const std::array<Kernel, 3>& process_kernels() {
  static const std::array kernels{Kernel{.gain = 0.5},
                                  Kernel{.gain = std::sqrt(5.0), .matern_terms = 3},
                                  Kernel{.gain = std::sqrt(3.0), .matern_terms = 2}};
  return kernels;
}

/// Normal in the length scales' logarithms, and a steady slope in the noise's.
class SettingsPrior {
 public:
  explicit SettingsPrior(const Sample& rows)
      : centre_(std::log(process_tuning.usual_length * std::sqrt(rows.x.rows))),
        precision_(rows.x.rows + 1, rows.x.rows + 1) {
    const Index axes = rows.x.rows;
    const double support = static_cast<double>(rows.size()) / static_cast<double>(axes) /
                           process_tuning.rows_per_length;
    const double own = std::pow(process_tuning.own_deviation * std::min(support, 1.0), 2);
    const double shared = std::pow(process_tuning.shared_deviation, 2);
    const Matrix lengths = precision_.view().block(0, 0, axes, axes);
    fill(cpu::serial(), lengths, -shared / own / (own + static_cast<double>(axes) * shared));
    add_to_diagonal(cpu::serial(), lengths, 1 / own);
  }

  [[nodiscard]] double centre() const { return centre_; }
  [[nodiscard]] ConstMatrix precision() const { return precision_.view(); }

  [[nodiscard]] HostMatrix gradient(const ProcessSettings& settings) const {
    HostMatrix result(precision_.rows, 1);
    for (Index i = 0; i < result.rows; ++i) {
      for (Index j = 0; j < result.rows; ++j) {
        result(i, 0) += precision_(i, j) * (settings.logs[j] - centre_);
      }
    }
    result.values.back() = process_tuning.noise_preference;
    return result;
  }

  [[nodiscard]] double surprise(const ProcessSettings& settings) const {
    const HostMatrix slopes = gradient(settings);
    double sum = 0;
    for (Index i = 0; i + 1 < slopes.rows; ++i) sum += slopes(i, 0) * (settings.logs[i] - centre_);
    return sum / 2;
  }

  /// With the likelihood's.
  [[nodiscard]] double cost(const Evidence& evidence) const {
    const ProcessSettings& settings = evidence.settings();
    return evidence.cost() + surprise(settings) +
           process_tuning.noise_preference * settings.logs.back() +
           (settings.kernel.matern_terms == 0 ? process_tuning.gaussian_handicap : 0);
  }

 private:
  double centre_;
  HostMatrix precision_;
};

std::pair<double, double> bounds_of(bool noise) {
  const ProcessTuning& t = process_tuning;
  return {std::log(noise ? t.least_noise : t.shortest_length),
          std::log(noise ? t.most_noise : t.longest_length)};
}

/// Newton's step, shortened by `damping` (Levenberg and Marquardt's method), within the bounds.
ProcessSettings stepped(ProcessSettings settings, const Evidence::Slopes& slopes, double damping) {
  // The likelihood is far flatter in the noise than in a length scale.
  constexpr double noise_reach = 4;
  Backend& cpu = cpu::serial();
  HostMatrix system = slopes.information;
  HostMatrix step = slopes.gradient;
  for (Index at = 0; at < step.rows; ++at) {
    const bool noise = at + 1 == step.rows;
    const auto [low, high] = bounds_of(noise);
    const bool held = step(at, 0) > 0 ? settings.logs[at] <= low : settings.logs[at] >= high;
    // This keeps each setting's move to about its reach over the damping.
    system(at, at) +=
        held ? 1e12 : damping * (std::abs(step(at, 0)) + 0.01) / (noise ? noise_reach : 1);
  }
  if (!cpu.cholesky(system.view())) return settings;
  cpu.cholesky_solve(system.view(), step.view());
  for (Index at = 0; at < step.rows; ++at) {
    const auto [low, high] = bounds_of(at + 1 == step.rows);
    settings.logs[at] = clip(settings.logs[at] - step(at, 0), low, high);
  }
  return settings;
}

Candidate climb(const Sample& rows, ProcessSettings start) {
  const SettingsPrior prior(rows);
  Evidence here(rows, start);
  // More rows can need more noise for a Cholesky factor.
  while (here.cost() == HUGE_VAL && (start.logs.back() += 2) < 0) here = {rows, start};
  Candidate best{here.settings(), prior.cost(here)};
  if (here.cost() == HUGE_VAL) return best;
  const double least_gain =
      process_tuning.least_step_gain * std::max(1.0, static_cast<double>(rows.size()) / 100);
  double damping = 0.5;
  for (int step = 0; step < process_tuning.most_steps; ++step) {
    Evidence::Slopes slopes = here.slopes();
    best.information = slopes.information;
    cpu::serial().add(1, Op::plain, prior.gradient(best.settings).view(), 1,
                      slopes.gradient.view());
    cpu::serial().add(1, Op::plain, prior.precision(), 1, slopes.information.view());
    double gain = 0;
    for (int attempt = 0; attempt < 4 && gain <= 0; ++attempt) {
      here = {rows, stepped(best.settings, slopes, damping)};
      gain = best.cost - prior.cost(here);
      damping = gain > 0 ? std::max(damping / 2, 0.5) : damping * 4;
    }
    if (gain <= 0) break;
    best.settings = here.settings();
    best.cost -= gain;
    if (gain < least_gain) break;
  }
  return best;
}

/// The part of the information that concerns the length scales, and the same with the prior's.
std::pair<Array, Array> length_information(const Sample& rows, const HostMatrix& information) {
  Backend& cpu = cpu::serial();
  const Index axes = information.rows - 1;
  const Array own = clone(cpu, information.view().block(0, 0, axes, axes));
  const Array whole = clone(cpu, own);
  cpu.add(1, Op::plain, SettingsPrior(rows).precision().block(0, 0, axes, axes), 1, whole);
  return {own, whole};
}

/// Climbs to a peak, and gives it the cost by which peaks are compared. A narrow peak holds less
/// probability than its height suggests (Laplace's approximation).
Candidate peak_from(const Sample& rows, const ProcessSettings& start) {
  Candidate peak = climb(rows, start);
  if (peak.cost == HUGE_VAL) return peak;
  const Array factor = length_information(rows, peak.information).second;
  if (!cpu::serial().cholesky(factor)) return peak;
  for (Index axis = 0; axis < factor.rows; ++axis) peak.cost += std::log(factor(axis, axis));
  // The preference for less noise leads along a plateau, but must not decide between peaks.
  peak.cost -= process_tuning.noise_preference * peak.settings.logs.back();
  return peak;
}

/// The best equal length scales at this noise. The likelihood often has one peak that explains the
/// rows as signal and one as noise, so each kernel starts from both.
ProcessSettings first_settings(const Sample& rows, const Kernel& kernel, double noise) {
  const SettingsPrior prior(rows);
  Candidate best{{kernel, {}}};
  for (const double offset : {0.5, -0.5, -1.5, -2.5, -3.5}) {
    ProcessSettings settings{kernel, std::vector(rows.x.rows + 1, prior.centre() + offset)};
    settings.logs.back() = std::log(noise);
    const double cost = prior.cost({rows, settings});
    if (cost < best.cost || best.settings.logs.empty()) best = {std::move(settings), cost};
  }
  return best.settings;
}

/// How many length scales the rows have decided, as against the prior: each counts from 0 to 1.
double decided_lengths(const Sample& rows, const HostMatrix& information) {
  Backend& cpu = cpu::serial();
  const Index axes = information.rows - 1;
  const auto [parts, whole] = length_information(rows, information);
  if (!cpu.cholesky(whole)) return static_cast<double>(axes);
  cpu.cholesky_solve(whole, parts);
  const std::vector<double> each = download(cpu, parts.diagonal()).values;
  return clip(std::reduce(each.begin(), each.end()), 0, static_cast<double>(axes));
}

}  // namespace

ProcessSearch::ProcessSearch(Job& job, const Sample& rows)
    : job_(job), all_(rows), rows_(rows.first(process_tuning.stage_rows.front())) {
  constexpr std::array noises{1e-6, 0.05};
  report_progress("choosing a kernel", 0, 1);
  const auto& kernels = process_kernels();
  candidates_.resize(kernels.size());
  parallel_for(useful_threads(job.threads(), 1e3 * std::pow(rows_.size(), 3)), std::ssize(kernels),
               [&](Index at) {
                 for (const double noise : noises) {
                   Candidate found = peak_from(rows_, first_settings(rows_, kernels[at], noise));
                   if (found.cost < candidates_[at].cost) candidates_[at] = std::move(found);
                 }
               });
  std::ranges::stable_sort(candidates_, {}, &Candidate::cost);
}

bool ProcessSearch::advance() {
  const auto& stages = process_tuning.stage_rows;
  const auto* next = std::ranges::upper_bound(stages, rows_.size());
  if (next == stages.end() || rows_.size() == all_.size()) return false;
  const double worst =
      candidates_.front().cost + process_tuning.hopeless_loss * static_cast<double>(rows_.size());
  while (candidates_.size() > 1 && !(candidates_.back().cost < worst)) candidates_.pop_back();
  report_progress("choosing a kernel", 0, 1);
  rows_ = all_.first(*next);
  parallel_for(job_.threads(), std::ssize(candidates_),
               [&](Index at) { candidates_[at] = peak_from(rows_, candidates_[at].settings); });
  std::ranges::stable_sort(candidates_, {}, &Candidate::cost);
  return true;
}

std::optional<FoundProcess> ProcessSearch::best() const {
  if (candidates_.front().cost == HUGE_VAL) return std::nullopt;
  FoundProcess found{candidates_.front().settings,
                     decided_lengths(rows_, candidates_.front().information)};
  found.fitted_settings += 1;  // The mean.
  if (found.settings.kernel.matern_terms == 0)
    found.fitted_settings += process_tuning.gaussian_settings;
  for (double& value : found.settings.logs) {
    value = std::ceil(value / process_tuning.grid - 0.5) * process_tuning.grid;
  }
  found.surprise = SettingsPrior(rows_).surprise(found.settings);
  const Evidence evidence(rows_, found.settings);
  if (evidence.cost() == HUGE_VAL) return std::nullopt;
  const RowGaussian::LeftOut left_out = evidence.gaussian().leave_out(cpu::serial());
  double& noise = found.settings.logs.back();
  double largest = 0;
  for (Index row = 0; row < rows_.size(); ++row) {
    largest = std::max(largest, left_out.variances[row] - std::exp(noise) / rows_.weights[row]);
  }
  found.least_noise = std::max(process_tuning.least_noise,
                               std::exp2(std::ceil(std::log2(process_tuning.least_noise_fraction *
                                                             std::min(largest, 1.0)))));
  noise = std::max(noise, std::log(found.least_noise));
  found.noise_variance = std::exp(noise) * evidence.gaussian().variance(rows_.total_observations());
  HostMatrix centred = rows_.y;
  for (Index output = 0; output < centred.rows; ++output) {
    const double mean = summarise(rows_.y.table(), {}, output, 0, rows_.size(), 1).mean;
    cpu::serial().shift(-mean, 1, centred.view().row_range(output, 1));
  }
  found.target_variance = mean_square(centred, rows_.weights);
  found.squared_error = mean_square(left_out.residuals, rows_.weights);
  return found;
}

}  // namespace gprelm::detail
