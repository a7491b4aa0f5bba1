// The table of options, from which the command line, C and Python take their names, spellings and
// help.
//
// `for_each_option(options, visit)` calls `visit(field, parser, Option)` for each row. The parser
// (see option_parsers.hpp) reads the text that the command line or C is given. Python's values are
// not text, so it converts them to the field's type, and uses only the words of a `Choice`.
//
// To add an option, append its field to a struct in gprelm/options.hpp and add a row here. A field
// of `FitOptions` or `Compute` also needs a parameter in python/gprelm/_estimator.py, because
// scikit-learn reads the constructor's signature. Tests fail if either step is left out.
#pragma once

#include <string_view>

#include "base/method.hpp"
#include "base/option_parsers.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// Where the command line's help lists an option.
enum class Heading {
  none,  ///< Nowhere: the command line does not take the option.
  general,
  model,  ///< It says what the model is, so `fit --like` refuses it.
  computing,
};

struct Option {
  std::string_view name{};  ///< The command line writes `two_words` as `--two-words`.
  Heading heading = Heading::none;
  std::string_view value{};  ///< What stands for the value in the help. A `Choice` shows its words.
  std::string_view help{};   ///< It ends with the default, in brackets.
};

template <class Visit>
void for_each_option(Compute& compute, const Visit& visit) {
  using enum Heading;
  visit(compute.device, parse_text,
        {"device", computing, "auto|cpu|cuda[:N]", "Where to compute [auto]"});
  visit(compute.threads, parse_whole<int>, {"threads", computing, "N", "CPU threads [all]"});
  visit(compute.memory, parse_size,
        {"memory", computing, "SIZE", "Most working memory, as in 2G [all free]"});
}

/// The row that fits and updates share.
template <class Visit>
void visit_precision(Precision& precision, const Visit& visit) {
  using enum Heading;
  visit(precision, Choice<Precision>{{"auto", "float64", "fast"}},
        {"precision", computing, "",
         "fast rounds the features; auto does if that is harmless [auto]"});
}

template <class Visit>
void for_each_option(FitOptions& fit, const Visit& visit) {
  using enum Heading;
  visit(fit.method, Choice<Method>{{method_names.begin(), method_names.end()}},
        {"method", model, "", "What follows the hidden layer [correlation]"});
  visit(fit.layer, Choice<Layer>{{layer_names.begin(), layer_names.end()}},
        {"layer", model, "", "Chosen to fit the data, or drawn [grown for correlation]"});
  visit(fit.hidden, or_auto<parse_whole<Index>>,
        {"hidden", model, "L", "Nodes [as many as help; 200 if random; 50x50x100 if multilayer]"});
  // The command line and Python take a stack of layers as `hidden`.
  visit(fit.layers, list_of<parse_whole<Index>>, {"layers"});
  visit(
      fit.nodes, parse_node_kinds,
      {"nodes", model, "ridge,box,local", "The kinds that a grown layer may use [all that apply]"});
  visit(fit.likelihood, Choice<Likelihood>{{"auto", "gaussian", "logistic"}},
        {"likelihood", model, "", "auto is logistic for a default classifier [auto]"});
  visit(fit.transform, Choice<Transform>{{transform_names.begin(), transform_names.end()}},
        {"transform", model, "", "Fit the logarithm of a skewed target [none]"});
  visit(fit.sigma, or_auto<parse_number>,
        {"sigma", model, "S|auto", "Noise deviation, in scaled units [auto]"});
  visit(fit.lambda2, or_auto<parse_number>,
        {"lambda2", model, "X|auto", "The squared width of rbf [auto]"});
  visit(fit.degree, parse_whole<Index>, {"degree", model, "B", "Of polynomial, 1 to 100 [5]"});
  visit(fit.centres, parse_whole<Index>,
        {"centres", model, "M", "Inducing points, so that rbf or polynomial streams [none]"});
  visit(fit.range, parse_range, {"range", model, "LO,HI", "Of a random layer's weights [0,1]"});
  visit(fit.normalize, parse_switch,
        {"normalize", model, "on|off", "Keep a random layer from saturating [on for correlation]"});
  visit(fit.scale, Choice<Scale>{{"standard", "minmax", "none"}},
        {"scale", model, "", "Of the columns [standard; minmax if random]"});
  visit(fit.seed, parse_seed, {"seed", model, "N", "For every random choice [0]"});
  visit(fit.solver, Choice<Solver>{{"auto", "primal", "dual"}},
        {"solver", model, "", "L x L system, or the paper's N x N [auto]"});
  // The command line and Python always allow missing values.
  visit(fit.impute, parse_switch, {"impute"});
  for_each_option(fit.compute, visit);
  visit_precision(fit.precision, visit);
}

template <class Visit>
void for_each_option(UpdateOptions& update, const Visit& visit) {
  visit(update.forget, parse_number,
        {"forget", Heading::general, "F",
         "What each earlier row counts as from now on, such as 0.9 [1]"});
  for_each_option(update.compute, visit);
  visit_precision(update.precision, visit);
}

template <class Visit>
void for_each_option(PredictOptions& predict, const Visit& visit) {
  using enum Heading;
  visit(predict.interval, Choice<Interval>{{"calibrated", "paper"}},
        {"interval", general, "", "For a new row, or without noise [calibrated]"});
  visit(predict.level, parse_number,
        {"level", general, "P", "The fraction that intervals should hold [0.95]"});
  visit(
      predict.variance, Choice<Variance>{{"exact", "sketched"}},
      {"variance", general, "", "sketched is much quicker, and flags more rows as novel [exact]"});
  // The command line's `predict` has its own, which remembers how they were spelled.
  visit(predict.quantiles, list_of<parse_number>, {"quantiles"});
  // The command line makes no draws.
  visit(predict.seed, parse_seed, {"seed"});
  for_each_option(predict.compute, visit);
}

}  // namespace gprelm::detail
