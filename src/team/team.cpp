// The ranks' surveys add up, rank 0 chooses the layer, and then the ranks' roots add up.

#include "team/team.hpp"

#include <cmath>

#include "fail.hpp"
#include "fit/draft.hpp"
#include "fit/settings.hpp"
#include "method.hpp"
#include "posterior/root.hpp"
#include "team/wire.hpp"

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

  std::string carry(Wire wire) {
    return wire(inputs, targets, stack, nodes, features, ridge).bytes();
  }

  [[nodiscard]] Network network() const {
    Network result{inputs, nodes.view(), targets, features};
    for (const HostMatrix& layer : stack) result.stack.push_back(layer.view());
    return result;
  }
};

Plan plan_of(const ModelData& model, const Survey& all, const FitOptions& options) {
  const Network network = model.network();
  const double share = std::pow(options.sigma.value_or(0), 2) / all.total_weight();
  const bool plain = share >= std::ldexp(network.row_trace(), lowest_plain_level);
  // Half the noise makes each rank's Gram matrix definite, and the solve adds the other half.
  return {network.inputs, network.targets,  model.stack,
          model.nodes,    network.features, plain ? share / 2 : 0};
}

/// A root in host memory. It is empty for a rank without rows.
struct Part {
  HostMatrix factor;
  HostMatrix projected;
  std::vector<double> target_squares;
  double ridge = 0;
  double plain_trace = 0;
  std::vector<std::string> warnings;

  std::string carry(Wire wire) {
    return wire(factor, projected, target_squares, ridge, plain_trace, warnings).bytes();
  }

  void set(Backend& backend, const Root& root) {
    *this = {download(backend, root.factor),
             download(backend, root.projected),
             root.target_squares,
             root.ridge,
             root.plain_trace,
             {}};
  }

  [[nodiscard]] Root on(Backend& backend) const {
    return {borrow(backend, factor.view()), borrow(backend, projected.view()), target_squares,
            ridge, plain_trace};
  }
};

Part sum_rows(Job& job, const Plan& plan, Source& source, const Survey& own) {
  Part part;
  if (own.weights.count == 0) return part;
  const Network network = plan.network();
  part.set(job.backend(),
           plan.ridge > 0 ? plain_root(job, network, source, own, plan.ridge * own.total_weight())
                          : stable_root(job, network, source, own));
  return part;
}

void add_part(Job& job, const Part& other, Part& part) {
  for (const std::string& warning : other.warnings) job.warn(warning);
  if (other.factor.values.empty()) return;
  Backend& backend = job.backend();
  part.set(backend, join(backend, part.factor.values.empty() ? Root{} : part.on(backend),
                         other.on(backend)));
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
  Surveyor surveyor(job, settings);
  source.rewind();
  while (const std::optional<Rows> chunk = source.next()) surveyor.add(*chunk, "reading");
  const Survey own = surveyor.so_far().all_rows > 0 ? surveyor.finish() : Survey{};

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

  Draft draft;
  Plan plan;
  if (team.rank() == 0) {
    require_rows(all);
    learn_scaling(job, settings, all);
    const Index aside = set_rows_aside(job, all, settings);
    draft = draft_model(job, all, aside, settings);
    plan = plan_of(draft.model, all, settings);
  }
  plan.carry(Wire(broadcast(team, plan.carry({}))));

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
  if (team.rank() != 0) return std::nullopt;

  ModelData& model = draft.model;
  KeptRows& kept = model.calibration;
  kept = keep_rows(all, draft.honest, settings.seed);
  Solution solution =
      solve(job, part.on(job.backend()), problem_of(all, model.network(), settings, draft.level));
  solution.stable = plan.ridge == 0;
  finish_model(job, solution, model);
  return ModelData::wrap(std::move(model));
}

}  // namespace gprelm::team
