// The ranks' surveys add up, rank 0 chooses the layer, and then the ranks' roots add up.

#include "fit/team/team.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/method.hpp"
#include "fit/calibrate.hpp"
#include "fit/draft.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "fit/team/wire.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::team {
namespace {

using namespace detail;

std::string carry(Wire wire, Survey& survey) {
  Sample& sample = survey.sample;
  return wire(survey.all_rows, survey.weights, survey.inputs, survey.targets, sample.x, sample.y,
              sample.counts, sample.weights)
      .bytes();
}

/// What every rank needs to sum its rows.
struct Plan {
  std::vector<Term> inputs;
  std::vector<Term> targets;
  std::vector<HostMatrix> stack;
  HostMatrix nodes;
  Features features = Features::correlation;
  /// Above 0 for the plain route: the ridge that each unit of weight brings.
  double ridge = 0;
  bool fast = false;
  Rounding rounding{};

  std::string carry(Wire wire) {
    return wire(inputs, targets, stack, nodes, features, ridge, fast, rounding.spans,
                rounding.weight, rounding.float32_variance, rounding.bits)
        .bytes();
  }

  [[nodiscard]] Network network() const {
    Network result{inputs, nodes.view(), targets, features};
    for (const HostMatrix& layer : stack) result.stack.push_back(layer.view());
    return result;
  }
};

/// A root in host memory. It is empty for a rank without rows.
struct Part {
  HostMatrix factor;
  HostMatrix projected;
  std::vector<double> target_squares;
  double ridge = 0;
  double plain_trace = 0;
  double rounding_ridge = 0;
  std::vector<std::string> warnings;

  std::string carry(Wire wire) {
    return wire(factor, projected, target_squares, ridge, plain_trace, rounding_ridge, warnings)
        .bytes();
  }

  void set(Backend& backend, const GramFactor& gram_factor) {
    *this = {download(backend, gram_factor.factor),
             download(backend, gram_factor.projected),
             gram_factor.target_squares,
             gram_factor.ridge,
             gram_factor.plain_trace,
             gram_factor.rounded.ridge,
             {}};
  }

  [[nodiscard]] GramFactor on(Backend& backend) const {
    return {borrow(backend, factor.view()),
            borrow(backend, projected.view()),
            target_squares,
            ridge,
            plain_trace,
            {.ridge = rounding_ridge}};
  }
};

Part sum_rows(Job& job, const Plan& plan, Source& source, const Survey& own) {
  Part part;
  if (own.weights.count == 0) return part;
  const Network network = plan.network();
  part.set(job.backend(),
           plan.ridge > 0 ? plain_factor(job, network, source, own, plan.ridge * own.total_weight(),
                                         plan.fast ? &plan.rounding : nullptr)
                          : stable_factor(job, network, source, own));
  return part;
}

void add_part(Job& job, const Part& other, Part& part) {
  for (const std::string& warning : other.warnings) job.warn(warning);
  if (other.factor.values.empty()) return;
  Backend& backend = job.backend();
  part.set(backend, join(backend, part.factor.values.empty() ? GramFactor{} : part.on(backend),
                         other.on(backend)));
}

/// Every rank sums its rows, and rank 0 is left with the root of them all.
Part sum_all_rows(Team& team, Job& job, const Plan& plan, Source& source, const Survey& own) {
  Part part = sum_rows(job, plan, source, own);
  reduce(
      team,
      [&](std::string_view bytes) {
        Part other;
        other.carry(Wire(bytes));
        add_part(job, other, part);
      },
      [&] {
        part.warnings = job.warnings();
        return part.carry({});
      });
  return part;
}

/// What the other ranks do meanwhile: a pass for each plan, until an empty message ends them.
void follow(Team& team, Job& job, Source& source, const Survey& own) {
  for (std::string bytes; !(bytes = broadcast(team, {})).empty();) {
    Plan plan;
    plan.carry(Wire(bytes));
    sum_all_rows(team, job, plan, source, own);
  }
}

/// Rank 0's solve. `all` is the survey of every rank's rows.
Solution lead(Team& team, Job& job, Source& source, const Survey& own, const Survey& all,
              const Draft& draft, const FitOptions& options) {
  const Network network = draft.model.network();
  const Problem problem = problem_of(all, network, options, draft.exponent);
  const double asked = std::pow(options.sigma.value_or(0), 2);
  // A noise of 0 takes the stable route. Half of any other makes each rank's Gram matrix definite,
  // and the solve adds the rest.
  const auto pass = [&](double noise, const Rounding* rounding, int lowest) {
    Plan plan{network.inputs,     network.targets,  draft.model.stack,
              draft.model.nodes,  network.features, noise / 2 / all.total_weight(),
              rounding != nullptr};
    if (plan.fast) plan.rounding = *rounding;
    broadcast(team, plan.carry({}));
    const Part part = sum_all_rows(team, job, plan, source, own);
    GramFactor gram_factor = part.on(job.backend());
    if (gram_factor.rounded.ridge > 0)
      gram_factor.rounded.coarsest = std::make_shared<Rounding>(plan.rounding);
    gram_factor.plain_trace = plain_trace(gram_factor, gram_factor.plain_trace, lowest);
    Solution solution = solve(job, gram_factor, problem);
    solution.stable = noise == 0;
    return solution;
  };
  std::optional<Solution> solution = solve_fast(
      job, network, all, options, problem, rows_to_leave_out(draft.model),
      [&](const Rounding& rounding, int lowest) {
        return pass(std::max(asked, std::ldexp(problem.trace, lowest)), &rounding, lowest);
      });
  if (!solution) {
    const bool plain = asked >= std::ldexp(problem.trace, lowest_plain_exponent);
    solution = pass(plain ? asked : 0, nullptr, lowest_plain_exponent);
  }
  broadcast(team, {});
  return std::move(*solution);
}

}  // namespace

std::optional<Model> fit(Team& team, Source& source, const FitOptions& options) {
  const FitOptions settings = with_defaults(options);
  if (uses_kernel(settings.method) || settings.solver == Solver::dual) {
    fail(Code::option, "{} needs the N x N matrix, which ranks cannot share; fit on one machine",
         uses_kernel(settings.method) ? fmt::format("the method {}", name_of(settings.method))
                                      : "solver dual");
  }
  Job job(settings.compute, settings.progress);
  if (const std::optional<int> gpu = team.gpu()) job.confine_to(*gpu);
  const auto foresee = [&](const Survey& rows) { job.expect(rough_workload(rows, settings)); };
  const Survey own = unscaled_survey(job, source, settings, foresee);
  foresee(own);

  Survey all = own;
  all.schema = complete_schema(settings.schema, {});
  reduce(
      team,
      [&](std::string_view bytes) {
        Survey other;
        carry(Wire(bytes), other);
        merge(all, other, settings);
      },
      [&] { return carry({}, all); });

  if (team.rank() != 0) {
    follow(team, job, source, own);
    return std::nullopt;
  }

  require_rows(all);
  learn_scaling(job, settings, all);
  const Index aside = set_rows_aside(job, all, settings);
  Draft draft = draft_model(job, all, aside, settings);
  ModelData& model = draft.model;
  KeptRows& kept = model.calibration;
  kept = keep_rows(all, draft.honest, settings.seed);
  const Solution solution = lead(team, job, source, own, all, draft, settings);
  finish_model(job, solution, model);
  return ModelData::wrap(std::move(model));
}

}  // namespace gprelm::team
