#include "fit/centres.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.hpp"
#include "features/kernel_group.hpp"
#include "fit/kernel_fit.hpp"
#include "posterior/late_whitening.hpp"

namespace gprelm::detail {
namespace {

/// A smaller automatic noise would fit the rounding errors of the features.
constexpr double least_relative_noise = 0x1p-36;

/// An exact fit to about as many rows as there are centres resolves about what they will.
KernelFit::Setting choose_kernel(Job& job, const Network& network, const Survey& survey,
                                 const FitOptions& options) {
  Survey part{
      .schema = {},
      .tail_scales = {},
      .weights = survey.weights,
      .inputs = {},
      .targets = {},
      .sample = survey.sample.first(std::clamp<Index>(options.centres.value(), 1024, 2048))};
  part.weights.count = part.sample.total_count();
  return KernelFit(job, network, part, options.method).choose(options);
}

HostMatrix hidden_outputs(Job& job, const Network& network, const Sample& rows) {
  // Every device must whiten by the same factor, so this part runs on the CPU.
  Job on_cpu({.device = "cpu", .threads = job.threads()});
  WholeTable source({.x = rows.x.table()});
  return host_copy(collect(on_cpu, network.for_new_rows(), source, rows.size()));
}

}  // namespace

void add_centres(Job& job, const Survey& survey, const FitOptions& options, ChosenLayer& chosen) {
  Network& network = chosen.blueprint.network;
  // The sample's first rows calibrate the model, and most new rows will not be centres.
  const Index wanted = options.centres.value();
  const Sample distinct = with_distinct_inputs(survey.sample.reversed(), wanted + 1);
  const bool every_row = survey.sampled_whole() && distinct.size() <= wanted;
  const HostMatrix hidden = hidden_outputs(job, network, distinct.first(wanted));
  require_primal_room(job, hidden.cols, hidden.rows, network.outputs());

  const auto [kernel, kernel_scale, noise] =
      every_row ? KernelFit(job, network, survey, options.method).choose(options)
                : choose_kernel(job, network, survey, options);
  if (kernel_scale > KernelGroup::most_gain) {
    fail(Code::option, "degree is {}, at which the kernel's values are too large for centres",
         kernel.degree);
  }
  HostMatrix origin(hidden.rows, 1);
  if (kernel.degree == 0) {  // Distances keep their digits only about the centres' mean.
    job.cpu().gemm(1 / static_cast<double>(hidden.cols), Op::plain, hidden.view(), Op::plain,
                   HostMatrix(hidden.cols, 1, 1).view(), 0, origin.view());
  }
  const KernelGroup::Prior prior{.kernel = kernel,
                                 .gain = kernel_scale,
                                 .origin = shared_array(std::move(origin)),
                                 .stretch = shared_array({hidden.rows, 1, 1}),
                                 .least_noise = least_relative_noise * kernel_scale * kernel_scale};
  // Jitter moves the mean by about its ratio to the noise, so it starts as small as it can.
  const double jitter = (every_row ? 4 : static_cast<double>(hidden.cols)) * DBL_EPSILON;
  network.layers.push_back(
      {{std::make_shared<KernelGroup>(job.cpu(), prior, prior.points_of(hidden.view()), jitter)}});
  if (every_row) chosen.sigma = kernel_scale * std::sqrt(noise);
  chosen.exponent = std::ilogb(noise / survey.sample.total_weight());
}

std::optional<Solution> solve_centres(Job& job, const Network& network, Source& source,
                                      const Survey& survey, const Problem& problem) {
  if (survey.all_rows < 8 * network.width()) return std::nullopt;
  // An automatic sigma gets some room to fall below the sample's.
  const int lowest = problem.sigma ? std::ilogb(*problem.sigma * *problem.sigma / problem.trace)
                                   : problem.exponent.value() - 6;
  if (lowest < lowest_stable_exponent) return std::nullopt;
  require_primal_room(job, network);
  const double noise = std::ldexp(problem.trace, lowest);
  const std::optional<Index> early =
      plan_whitening(job, network, survey.sample, survey.total_weight(), noise);
  if (!early) return std::nullopt;
  Solution solution =
      NoiseSolver(job, problem)
          .solve(PlainSystem(job, network,
                             late_whitened_gram(job, network, *early, source, survey.all_rows)),
                 lowest);
  if (solution.cut_short) return std::nullopt;
  solution.posterior.gram_factor.plain_trace =
      std::min(problem.trace, std::ldexp(noise, -lowest_plain_exponent));
  return solution;
}

}  // namespace gprelm::detail
