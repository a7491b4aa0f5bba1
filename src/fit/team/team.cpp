// The ranks' surveys add up, rank 0 chooses the layer, and then the ranks' Gram factors add up.

#include "fit/team/team.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/method.hpp"
#include "data/callers_rows.hpp"
#include "data/schema.hpp"
#include "fit/calibrate.hpp"
#include "fit/finish.hpp"
#include "fit/first_pass.hpp"
#include "fit/kept_rows.hpp"
#include "fit/likelihood.hpp"
#include "fit/precision.hpp"
#include "fit/route.hpp"
#include "fit/settings.hpp"
#include "fit/team/team_log_loss.hpp"
#include "fit/team/wire.hpp"
#include "fit/weights.hpp"
#include "fit/wild_targets.hpp"
#include "fit/workload.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::team {
namespace {

using namespace detail;

std::string carry(Wire wire, Survey& survey) {
  for (Sample* rows : {&survey.sample, &survey.recurring})
    wire(rows->x, rows->y, rows->counts, rows->weights);
  return wire(survey.all_rows, survey.weights, survey.inputs, survey.targets).bytes();
}

/// What every rank needs to sum its rows.
struct Plan {
  Index columns = 0;
  std::vector<Term> inputs;
  StoredLayers layers;
  std::vector<Term> targets;
  Tensors effects;
  /// Above 0 for the plain route: the ridge that each unit of weight brings.
  double ridge = 0;
  bool fast = false;
  Rounding rounding{};
  /// Above 0 for the logistic likelihood: the rows of all the ranks.
  double logistic_rows = 0;

  std::string carry(Wire wire) {
    return wire(columns, inputs, layers, targets, effects.by_name, ridge, fast, rounding.spans,
                rounding.weight, rounding.float32_variance, rounding.bits, rounding.from_float64,
                logistic_rows)
        .bytes();
  }

  [[nodiscard]] Network network() const {
    return {columns, inputs, restore_layers(layers, std::ssize(inputs)), targets,
            Effects::restore(effects, inputs, columns)};
  }
};

Plan plan_of(const Network& network) {
  return {network.columns, network.inputs, store_layers(network.layers), network.targets,
          network.effects.store()};
}

/// A Gram factor in host memory. It is empty for a rank without rows.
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

/// Every rank sums its rows, and rank 0 is left with the Gram factor of them all.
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
    if (plan.logistic_rows > 0) {
      const Network network = plan.network();
      return TeamLogLoss(team, job, network, source, own, plan.logistic_rows, plan.fast).serve();
    }
    sum_all_rows(team, job, plan, source, own);
  }
}

// Rank 0's solves. `all` is the survey of every rank's rows.

Solution lead_logistic(Team& team, Job& job, Source& source, const Survey& own, const Survey& all,
                       const ChosenLayer& chosen, const FitOptions& options) {
  const Network& network = chosen.blueprint.network;
  Plan plan = plan_of(network);
  plan.fast = prefers_fast(options);
  plan.logistic_rows = all.weights.count;
  broadcast(team, plan.carry({}));
  TeamLogLoss rows(team, job, network, source, own, plan.logistic_rows, plan.fast);
  Solution solution = solve_logistic(job, rows, chosen, options);
  rows.dismiss();
  return solution;
}

Solution lead(Team& team, Job& job, Source& source, const Survey& own, const Survey& all,
              const ChosenLayer& chosen, const Sample& left_out, const FitOptions& options) {
  const Network& network = chosen.blueprint.network;
  const Problem problem = problem_of(all, network, options, chosen.exponent);
  // A noise of 0 takes the stable route. Half of any other makes each rank's Gram matrix definite,
  // and the solve adds the rest.
  const auto pass = [&](double noise, const Rounding* rounding, int lowest) {
    Plan plan = plan_of(network);
    plan.ridge = noise / 2 / all.total_weight();
    plan.fast = rounding != nullptr;
    if (plan.fast) plan.rounding = *rounding;
    broadcast(team, plan.carry({}));
    const Part part = sum_all_rows(team, job, plan, source, own);
    GramFactor gram_factor = part.on(job.backend());
    if (gram_factor.rounded.ridge > 0) {
      gram_factor.rounded.coarsest = std::make_shared<Rounding>(plan.rounding);
    }
    gram_factor.plain_trace = plain_trace(gram_factor, gram_factor.plain_trace, lowest);
    Solution solution = NoiseSolver(job, problem).solve(gram_factor);
    solution.stable = noise == 0;
    return solution;
  };
  const auto plain = [&](const Rounding* rounding, int lowest) {
    const double asked = std::pow(options.sigma.value_or(0), 2);
    return pass(std::max(asked, std::ldexp(problem.trace, lowest)), rounding, lowest);
  };
  const auto stable = [&] { return pass(0, nullptr, lowest_plain_exponent); };
  // A search that ended at the plain route's bound would cost every rank a second pass.
  Solution solution = solve(job, network, all, options, problem, left_out,
                            {.plain = plain, .stable = stable, .plain_may_search = false});
  broadcast(team, {});
  return with_target_sigmas(job, chosen.blueprint.recipe, problem, std::move(solution));
}

}  // namespace

std::optional<Model> fit(Team& team, Source& callers, const FitOptions& options) {
  const Call call(options.progress);
  const FitOptions settings = with_defaults(options);
  if (needs_dual(settings)) {
    fail(Code::option, "{} needs the N x N matrix, which ranks cannot share; fit on one machine{}",
         needs_kernel_matrix(settings) ? fmt::format("the method {}", name_of(settings.method))
                                       : "solver dual",
         needs_kernel_matrix(settings) ? ", or give centres" : "");
  }
  Job job(settings.compute);
  RepeatingSource given(job, callers);
  PreparedRows source(job, given, {settings.transform});
  if (const std::optional<int> gpu = team.gpu()) job.confine_to(*gpu);
  const auto foresee = [&](const Survey& rows) { job.expect(rough_workload(rows, settings)); };
  const SurveyPlan plan = survey_plan(settings);
  const Survey own = unscaled_survey(job, source, plan, foresee);
  foresee(own);

  Survey all = own;
  all.schema = complete_schema(settings.schema, {}, plan.effects);
  reduce(
      team,
      [&](std::string_view bytes) {
        Survey other;
        carry(Wire(bytes), other);
        merge(all, other, plan);
      },
      [&] { return carry({}, all); });

  if (team.rank() != 0) {
    follow(team, job, source, own);
    return std::nullopt;
  }

  require_rows(all);
  learn_scaling(job, plan, all);
  warn_of_uneven_weights(job, all.weights);
  warn_of_wild_targets(job, all, settings.transform, nullptr);
  hold_rows_out(job, all, settings);
  ChosenLayer chosen = choose_layer(job, all, settings);
  RowSummary rows = summarise_rows(all, chosen.held_out, settings.seed);
  const Sample left_out = rows_to_leave_out(all.schema, rows.kept, settings.sigma != 0.0);
  const FitOptions solving = with_chosen_sigma(settings, chosen);
  Solution solution = chosen.logistic()
                          ? lead_logistic(team, job, source, own, all, chosen, solving)
                          : lead(team, job, source, own, all, chosen, left_out, solving);
  return finish_model(job, std::move(chosen.blueprint), std::move(rows), std::move(solution),
                      Advice::given);
}

}  // namespace gprelm::team
