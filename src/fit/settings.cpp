#include "fit/settings.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "backend/cpu.hpp"
#include "backend/elements.hpp"
#include "base/fail.hpp"
#include "base/limits.hpp"
#include "base/method.hpp"
#include "data/checks.hpp"

namespace gprelm::detail {
namespace {

void check_random_layer(FitOptions& options) {
  const View& own = options.layer_weights;
  if (own.data != nullptr) {
    check_shape(own, "layer_weights", own.cols);
    if (own.device != host) fail(Code::option, "layer_weights must be in host memory");
    if (options.range) fail(Code::option, "range does not apply to a layer that you supply");
    if (options.hidden && *options.hidden != own.cols) {
      fail(Code::option, "hidden is {} but the supplied layer has {} nodes", *options.hidden,
           own.cols);
    }
    options.hidden = own.cols;
  }
  options.hidden = options.hidden.value_or(200);
  options.normalize = options.normalize.value_or(options.method == Method::correlation);
  const auto [low, high] = options.range.value_or(std::array{0.0, 1.0});
  if (!(low <= high) || !Rule{}.allows(low) || !Rule{}.allows(high)) {
    fail(Code::option, "range is {},{}; give two finite numbers, the lower first", low, high);
  }
  options.range = {low, high};
}

void check_grown_layer(const FitOptions& options) {
  const auto refuse = [](bool given, std::string_view name) {
    if (given) fail(Code::option, "{} applies only to the random layer; set layer to random", name);
  };
  refuse(options.range.has_value(), "range");
  refuse(options.normalize.has_value(), "normalize");
  refuse(options.layer_weights.data != nullptr, "a supplied layer");
}

void check_nodes(Index nodes) {
  if (nodes < 1 || nodes > most_nodes)
    fail(Code::option, "hidden is {}; use 1 to {}", nodes, most_nodes);
}

void check_stack(FitOptions& options) {
  const auto refuse = [](bool given, std::string_view name) {
    if (given) fail(Code::option, "{} does not apply to multilayer, which learns its layers", name);
  };
  refuse(options.layer == Layer::grown, "layer grown");
  refuse(options.range.has_value(), "range");
  refuse(options.normalize.has_value(), "normalize");
  refuse(options.layer_weights.data != nullptr, "a supplied layer");
  if (options.hidden && !options.layers.empty())
    fail(Code::option, "give hidden or layers, not both");
  if (options.hidden) options.layers = {*options.hidden};
  if (options.layers.empty()) options.layers = {50, 50, 100};
  if (std::ssize(options.layers) > most_layers) {
    fail(Code::option, "hidden has {} layers; use at most {}", options.layers.size(), most_layers);
  }
  std::ranges::for_each(options.layers, check_nodes);
  options.hidden = options.layers.back();
}

void check_centres(const FitOptions& options) {
  const std::string_view method = name_of(options.method);
  if (needs_kernel_matrix(options) && options.solver == Solver::primal) {
    fail(Code::option,
         "solver is primal, but the method {} has only the dual unless it has centres", method);
  }
  if (!options.centres) return;
  if (!uses_kernel(options.method)) {
    fail(Code::option, "centres applies only to the methods rbf and polynomial, not to {}", method);
  }
  if (*options.centres < 1 || *options.centres > most_nodes) {
    fail(Code::option, "centres is {}; use 1 to {}", *options.centres, most_nodes);
  }
}

/// The settings that belong to one method, and sigma, whose range depends on it.
void check_method(FitOptions& options) {
  const Method method = options.method;
  if (static_cast<std::size_t>(method) >= method_names.size()) {
    fail(Code::option, "method is {}, which is none", static_cast<int>(method));
  }
  const auto only_for = [&](Method owner, bool given, std::string_view name) {
    if (!given || method == owner) return;
    fail(Code::option, "{} applies only to the method {}, not to {}", name, name_of(owner),
         name_of(method));
  };
  only_for(Method::rbf, options.lambda2.has_value(), "lambda2");
  only_for(Method::polynomial, options.degree.has_value(), "degree");
  only_for(Method::multilayer, !options.layers.empty(), "hidden with several layers");
  if (const auto lambda2 = options.lambda2; lambda2 && !(*lambda2 >= 1e-12 && *lambda2 <= 1e12)) {
    fail(Code::option, "lambda2 is {}; use 1e-12 to 1e12", *lambda2);
  }
  if (method == Method::polynomial) options.degree = options.degree.value_or(5);
  if (options.degree && (*options.degree < 1 || *options.degree > most_degree)) {
    fail(Code::option, "degree is {}; use 1 to {}", *options.degree, most_degree);
  }
  check_centres(options);

  if (!options.sigma) return;
  const double sigma = *options.sigma;
  const bool takes_zero = method == Method::elm || method == Method::multilayer;
  if (takes_zero && sigma == 0) {
    if (options.solver != Solver::dual) return;
    fail(Code::option, "solver is dual, but sigma 0, the pseudo-inverse, has only the primal");
  }
  // A polynomial of high degree is vast, and so is the sigma that suits it.
  const double most = method == Method::polynomial && !options.centres ? 1e250 : 1e50;
  if (!(sigma >= 1e-50 && sigma <= most)) {
    fail(Code::option, "sigma is {}; the {} method needs {}one from 1e-50 to {}", sigma,
         name_of(method), takes_zero ? "0, or " : "", most);
  }
}

/// Boxes, local nodes and the logistic likelihood come unasked only where nothing else was asked
/// that has its meaning from the paper's model.
bool leaves_model_open(const FitOptions& options) {
  return encodes_effects(options) && !options.sigma && options.solver != Solver::dual;
}

void check_node_kinds(FitOptions& options) {
  std::vector<NodeKind>& kinds = options.nodes;
  for (const NodeKind kind : kinds) {
    if (static_cast<std::size_t>(kind) >= node_kind_names.size()) {
      fail(Code::option, "nodes has {}, which is no kind", static_cast<int>(kind));
    }
    if (kind == NodeKind::ridge || encodes_effects(options)) continue;
    fail(Code::option, "{} nodes need the method correlation and a grown layer", name_of(kind));
  }
  if (kinds.empty() && leaves_model_open(options))
    kinds = {NodeKind::ridge, NodeKind::box, NodeKind::local};
  if (kinds.empty()) kinds = {NodeKind::ridge};
}

void check_likelihood(const FitOptions& options) {
  if (options.likelihood < Likelihood::automatic || options.likelihood > Likelihood::logistic) {
    fail(Code::option, "likelihood is {}, which is none", static_cast<int>(options.likelihood));
  }
  if (options.likelihood != Likelihood::logistic) return;
  if (options.method != Method::correlation && options.method != Method::elm) {
    fail(Code::option,
         "likelihood logistic applies only to the methods correlation and elm, not to {}",
         name_of(options.method));
  }
  if (options.solver == Solver::dual)
    fail(Code::option, "solver is dual, but likelihood logistic has only the primal");
  if (options.sigma == 0.0)
    fail(Code::option, "sigma is 0, but likelihood logistic needs a prior; give a positive sigma");
}

void check_transform(const FitOptions& options) {
  if (static_cast<std::size_t>(options.transform) >= transform_names.size()) {
    fail(Code::option, "transform is {}, which is none", static_cast<int>(options.transform));
  }
  if (options.transform != Transform::none && options.schema.classifies()) {
    fail(Code::option, "transform is {}, but the target has classes", name_of(options.transform));
  }
}

/// It takes a singular value decomposition, which would be refused only after a pass over the rows.
void check_pseudo_inverse(const FitOptions& options) {
  const Index nodes = options.hidden.value_or(0);
  if (options.sigma == 0.0 && nodes > cpu::most_svd_order) {
    fail(Code::option,
         "hidden is {}, but sigma 0, the pseudo-inverse, takes at most {} nodes; give a positive "
         "sigma",
         nodes, cpu::most_svd_order);
  }
}

}  // namespace

void check_precision(Precision precision) {
  if (precision < Precision::automatic || precision > Precision::fast) {
    fail(Code::option, "precision is {}, which is none", static_cast<int>(precision));
  }
}

FitOptions with_defaults(FitOptions options) {
  options.layer_weights = options.layer_weights.with_strides();
  check_method(options);
  check_precision(options.precision);
  check_transform(options);
  const bool grows = options.method == Method::correlation && options.layer_weights.data == nullptr;
  options.layer = options.layer.value_or(grows ? Layer::grown : Layer::random);
  const bool random = options.layer == Layer::random;
  options.scale = options.scale.value_or(random ? Scale::minmax : Scale::standard);
  if (options.method == Method::multilayer) {
    check_stack(options);
  } else if (random) {
    check_random_layer(options);
  } else {
    check_grown_layer(options);
  }
  if (options.hidden) check_nodes(*options.hidden);
  check_pseudo_inverse(options);
  check_node_kinds(options);
  check_likelihood(options);
  return options;
}

bool takes_sigma_for_each_target(const FitOptions& options, const Schema& schema) {
  return leaves_model_open(options) && schema.targets.size() > 1;
}

bool allows_process(const FitOptions& options, const Schema& schema) {
  return leaves_model_open(options) && !options.hidden && !schema.classifies() &&
         std::ranges::count(options.nodes, NodeKind::local) > 0;
}

bool takes_logistic(const FitOptions& options, const Schema& schema) {
  if (options.likelihood != Likelihood::logistic) {
    // A single class leaves nothing for a softmax to fit.
    return options.likelihood == Likelihood::automatic && leaves_model_open(options) &&
           schema.classifies() && schema.targets.front().categories.size() > 1;
  }
  if (!schema.classifies())
    fail(Code::option, "likelihood is logistic, but the target has no classes");
  return true;
}

}  // namespace gprelm::detail
