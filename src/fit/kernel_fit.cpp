#include "fit/kernel_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/fail.hpp"
#include "base/limits.hpp"
#include "posterior/noise.hpp"

namespace gprelm::detail {
namespace {

/// Numbers the rows' distinct inputs, backwards from their first appearance.
std::vector<Index> group_by_inputs(const HostMatrix& x) {
  std::unordered_map<std::uint64_t, Index> known;
  std::vector<Index> groups(static_cast<std::size_t>(x.cols));
  for (Index row = 0; row < x.cols; ++row) {
    groups[row] =
        known.try_emplace(keyed_row({.x = x.table()}, row, 0).key, std::ssize(known)).first->second;
  }
  for (Index& group : groups) group = std::ssize(known) - 1 - group;
  return groups;
}

Kernel rbf_kernel(double lambda2) { return {.gain = 0.5 / lambda2}; }

}  // namespace

/// Looks for lambda^2 = 2^power and the noise's exponent, on ever more rows. The first few rows
/// allow a wide look; the later ones only go downhill from there.
class KernelFit::Search {
 public:
  /// A `noise` of 0 is chosen, and so is the gain of an `open` kernel.
  Search(const KernelFit& fit, const Setting& setting, bool open)
      : fit_(fit), setting_(setting), open_(open) {
    const auto count = static_cast<double>(fit.squares_.size());
    const double mean_square = std::reduce(fit.squares_.begin(), fit.squares_.end()) / count;
    centre_ = static_cast<int>(clip(std::round(std::log2(mean_square)), -24, 16));
    double logs = 0;
    for (Index row = 0; row < fit.groups_.size(); ++row) {
      logs += std::log(std::max(fit.prior(setting.kernel, row), 1e-80));
    }
    // So the noise lies from 2^-40 of a typical trace to 2^12 times a typical row's variance.
    noise_.weight = 256 * fit.survey_.weights.mean * std::exp(logs / count);
    noise_.lowest = std::min(0, std::ilogb(fit.survey_.weights.count) - 47);
    noise_.outputs = fit.targets_.rows;
  }

  Setting run() {
    const Index last = std::min<Index>(fit_.groups_.size(), 4096);
    Point best{};
    for (Index rows = 256, done = 0; done < last; rows *= 4) {
      const bool first = done == 0;
      done = 2 * rows > last ? last : rows;
      KernelSystem system = fit_.system(done, true);
      noise_.observations =
          std::reduce(fit_.groups_.counts.end() - done, fit_.groups_.counts.end());
      best = first ? scan(system) : visit(system, best.power, best.exponent);
      if (open_) best = walk(system, best);
    }
    return {kernel_at(best.power), setting_.kernel_scale,
            setting_.noise > 0 ? setting_.noise : std::ldexp(noise_.weight, best.exponent)};
  }

 private:
  struct Point {
    int power;
    int exponent;
    double cost;
  };

  [[nodiscard]] Kernel kernel_at(int power) const {
    return open_ ? rbf_kernel(std::ldexp(1.0, power)) : setting_.kernel;
  }

  /// The best noise for one kernel, from an exponent if one is known.
  Point visit(KernelSystem& system, int power, std::optional<int> exponent) const {
    const SolveAt solve = [&](double noise) {
      Posterior posterior = system.solve(kernel_at(power), noise);
      fit_.add_scatter(posterior);
      return posterior;
    };
    if (setting_.noise > 0) {
      return {power, 0, solve(setting_.noise).cost(noise_.observations, noise_.outputs)};
    }
    const NoiseChoice choice =
        exponent ? walk_noise(noise_, *exponent, solve) : scan_noise(noise_, solve);
    return {power, choice.exponent, choice.cost};
  }

  Point scan(KernelSystem& system) const {
    Point best = visit(system, centre_, {});
    if (!open_) return best;
    for (const int offset : {3, -3, 6, -6, 10, -10, 14}) {
      const Point trial = visit(system, centre_ + offset, {});
      if (trial.cost < best.cost - least_gain) best = trial;
    }
    return best;
  }

  Point walk(KernelSystem& system, Point best) const {
    const int start = best.power;
    for (const int step : {-1, 1}) {
      while (best.power + step >= centre_ - 14 && best.power + step <= centre_ + 20) {
        // A wider kernel varies less over the rows, so the noise must be less beside it.
        const Point trial = visit(system, best.power + step, best.exponent - step);
        if (trial.cost > best.cost - least_gain) break;
        best = trial;
      }
      if (best.power != start) break;
    }
    return best;
  }

  const KernelFit& fit_;
  Setting setting_;
  bool open_;
  int centre_;
  NoiseSearch noise_;
};

KernelFit::KernelFit(Job& job, const Network& network, const Survey& survey, Method method)
    : job_(job),
      survey_(survey),
      targets_(survey.sample.encoded(job.cpu(), {}, network.targets).y),
      group_of_(group_by_inputs(survey.sample.x)) {
  if (!survey.sampled_whole()) {
    fail(Code::data, "a kernel method takes at most {} distinct rows, unless it has centres",
         most_kernel_rows);
  }
  const Sample& rows = survey.sample;
  const Index count = group_of_.front() + 1;
  const std::vector<double> none(static_cast<std::size_t>(count));
  groups_ = {{rows.x.rows, count}, {targets_.rows, count}, none, none};
  scatter_ = groups_.y;
  for (Index row = 0; row < rows.size(); ++row) {
    const Index group = group_of_[row];
    std::ranges::copy(column_of(rows.x, row), &groups_.x(0, group));
    groups_.counts[group] += rows.observations(row);
    groups_.weights[group] += rows.weights[row];
    for (Index output = 0; output < targets_.rows; ++output) {
      double& mean = groups_.y(output, group);
      const double step = targets_(output, row) - mean;
      mean += step * (rows.weights[row] / groups_.weights[group]);
      scatter_(output, group) += rows.weights[row] * step * (targets_(output, row) - mean);
    }
  }
  KernelSystem::require_room(job, count, network.width(), network.outputs());
  basis_ = std::make_shared<KernelBasis>(job, network, groups_.x.table(), method == Method::rbf);
  squares_ = download(job.backend(), basis_->squares).values;
}

double KernelFit::noise_of(double sigma, double kernel_scale) {
  return std::max(std::pow(sigma / kernel_scale, 2), 1e-100);
}

KernelFit::Setting KernelFit::choose(const FitOptions& options) const {
  Setting setting{rbf_kernel(options.lambda2.value_or(1))};
  if (options.degree) {
    const double largest = std::ranges::max(squares_) + 1;
    const auto degree = static_cast<double>(*options.degree);
    setting = {{*options.degree, 1 / largest, std::pow(largest_value, 1 / degree)},
               std::pow(largest, degree / 2)};
  }
  if (options.sigma)
    setting.noise = std::min(noise_of(*options.sigma, setting.kernel_scale), 1e100);
  const bool open = !options.degree && !options.lambda2;
  return options.sigma && !open ? setting : Search(*this, setting, open).run();
}

KernelSystem KernelFit::system(Index count, bool often) const {
  const auto n = static_cast<double>(count);
  return {job_, std::make_shared<KernelBasis>(basis_->last(count)),
          groups_.y.view().col_range(groups_.size() - count, count),
          std::span(groups_.weights).last(static_cast<std::size_t>(count)),
          often && job_.has_room(2.5 * n * n)};
}

double KernelFit::prior(const Kernel& kernel, Index group) const {
  return kernel(squares_[group], 2 * squares_[group]);
}

double KernelFit::trace(const Kernel& kernel) const {
  double sum = 0;
  for (Index row = 0; row < groups_.size(); ++row) sum += groups_.weights[row] * prior(kernel, row);
  return sum;
}

void KernelFit::add_scatter(Posterior& posterior) const {
  for (Index group = groups_.size() - posterior.basis->size(); group < groups_.size(); ++group) {
    for (Index output = 0; output < scatter_.rows; ++output) {
      posterior.misfit[output] += scatter_(output, group);
    }
  }
}

Residuals KernelFit::residuals(const Posterior& posterior, Index count) const {
  // With A = K + noise W^-1, a group's residual is noise / weight times its coefficient, and its
  // divisor is that times its diagonal entry of A^-1. Nothing is subtracted, however small the
  // noise.
  const Index first = std::ranges::min(std::span(group_of_).first(static_cast<std::size_t>(count)));
  const std::vector<double> inverse =
      inverse_diagonal(job_.backend(), posterior.factor, groups_.size() - first);
  const HostMatrix alpha = download(job_.backend(), posterior.coefficients);
  Residuals result{{targets_.rows, count}, {}, {}};
  double condition = 0;
  for (Index row = 0; row < count; ++row) {
    const Index group = group_of_[row];
    const double weight = std::max(groups_.weights[group], 1e-100);
    const double divisor = std::min(posterior.noise / weight * inverse[group - first], 1.0);
    const double part = survey_.sample.weights[row] / groups_.weights[group];
    result.divisors.push_back(1 - part + part * divisor);
    result.leverage.push_back(
        std::min((1 - divisor) / weight, 2 * prior(posterior.kernel, group) / posterior.noise));
    for (Index output = 0; output < targets_.rows; ++output) {
      result.values(output, row) = (targets_(output, row) - groups_.y(output, group)) +
                                   posterior.noise / weight * alpha(group, output);
    }
    condition = std::max(condition, prior(posterior.kernel, group) * inverse[group - first]);
  }
  // That is for the matrix scaled to a diagonal of 1, whose eigenvalues are at most N.
  condition *= static_cast<double>(groups_.size());
  if (condition > 0x1p44) {
    job_.warn(
        fmt::format("the kernel matrix's condition number is up to {:.1e}, which leaves about "
                    "{:.0f} digits; a larger sigma leaves more",
                    condition, digits_left(condition)));
  }
  return result;
}

double KernelFit::largest_eigenvalue(const Kernel& kernel) const {
  // What a sample's largest eigenvalue has above their mean grows with the number of rows.
  const Index count = std::min<Index>(groups_.size(), 256);
  const std::vector<double> values = system(count, false).eigenvalues(kernel);
  if (count == groups_.size()) return values.back();
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(count);
  const double growth = static_cast<double>(groups_.size() - 1) / static_cast<double>(count - 1);
  return mean + (values.back() - mean) * growth;
}

Solution KernelFit::solve(const FitOptions& options, Index kept) const {
  const auto [kernel, kernel_scale, noise] = choose(options);
  KernelSolution of_kernel{
      .rows = {groups_.x, groups_.weights, kernel_scale},
      .lambda2 = kernel.degree == 0 ? options.lambda2.value_or(0.5 / kernel.gain) : 0,
      .largest_eigenvalue = largest_eigenvalue(kernel) + noise};

  Posterior posterior = system(groups_.size(), false).solve(kernel, noise);
  add_scatter(posterior);
  if (posterior.relative_jitter > 0) {
    job_.warn(
        fmt::format("the kernel matrix is singular to rounding error, so a jitter of {:.3g} "
                    "times its diagonal was added",
                    posterior.relative_jitter));
  }
  return {.posterior = posterior,
          .sigma = options.sigma.value_or(kernel_scale * std::sqrt(noise)),
          .jitter = posterior.relative_jitter,
          .residuals = residuals(posterior, kept),
          .kernel = std::move(of_kernel)};
}

}  // namespace gprelm::detail
