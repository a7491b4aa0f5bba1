#include "fit/likeness.hpp"

#include <algorithm>
#include <string>

#include "base/fail.hpp"
#include "base/method.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {
namespace {

class Comparison {
 public:
  explicit Comparison(Index number) : number_(number) {}

  void require(bool same, std::string_view difference) const {
    if (same) return;
    fail(Code::data, "model {} differs from model 1 in {}; fit each part like one model", number_,
         difference);
  }

  template <class T>
  void same(std::string_view what, const T& first, const T& other) const {
    if (first != other) require(false, fmt::format("{}: {}, not {}", what, other, first));
  }

  void columns(std::string_view kind, const std::vector<Column>& first,
               const std::vector<Column>& other) const {
    same(fmt::format("its number of {}s", kind), first.size(), other.size());
    for (std::size_t at = 0; at < first.size(); ++at) {
      same(fmt::format("the name of {} {}", kind, at + 1), first[at].name, other[at].name);
      require(first[at].date == other[at].date,
              fmt::format("whether \"{}\" holds dates", first[at].name));
      require(first[at].categories == other[at].categories,
              fmt::format("the categories of \"{}\"", first[at].name));
    }
  }

  void scaling(const std::vector<Column>& first, const std::vector<Column>& other) const {
    for (std::size_t at = 0; at < first.size(); ++at) {
      require(first[at].offset == other[at].offset && first[at].scale == other[at].scale,
              fmt::format("the scaling of \"{}\"", first[at].name));
    }
  }

 private:
  Index number_;
};

std::string sigma_text(const Recipe& recipe, const Predictor& predictor) {
  return recipe.automatic_sigma ? "auto" : fmt::to_string(predictor.sigma);
}

/// A number's fill value is left out, for it matters only if a row had a gap.
bool same_encoding(const Term& a, const Term& b) {
  return a.kind == b.kind && a.column == b.column && a.offset == b.offset && a.gain == b.gain &&
         (a.fill == b.fill || a.kind == Term::Kind::number || a.kind == Term::Kind::squashed);
}

StoredLayers layers_of(const Network& network, bool without_centres) {
  StoredLayers layers = store_layers(network.layers);
  if (!without_centres) return layers;
  for (const char* name : {"centres", "whitener"}) layers.back().back().tensors.by_name.erase(name);
  return layers;
}

}  // namespace

const TrainingState& additive_state(const Model& model, std::string_view action) {
  const TrainingState& training = training_of(model, action);
  const Method method = training.recipe.method;
  if (method == Method::correlation || method == Method::elm ||
      has_centres(predictor_of(model).network))
    return training;
  fail(Code::option,
       "{} applies only to the methods correlation and elm, not to {}{}; fit all the rows", action,
       name_of(method), uses_kernel(method) ? " without centres" : "");
}

void require_alike(const Model& first, const Model& other, Index number) {
  const Recipe& first_recipe = training_of(first, "merge").recipe;
  const TrainingState& other_training = training_of(other, "merge");
  const Recipe& other_recipe = other_training.recipe;
  const Predictor& a = predictor_of(first);
  const Predictor& b = predictor_of(other);

  const Comparison compare(number);
  compare.same("its method", name_of(first_recipe.method), name_of(other_recipe.method));
  compare.columns("input", a.schema.inputs, b.schema.inputs);
  compare.columns("target", a.schema.targets, b.schema.targets);
  compare.same("its layer", name_of(first_recipe.layer), name_of(other_recipe.layer));
  compare.same("its likelihood", likelihood_name(a.posterior), likelihood_name(b.posterior));
  // The nodes of a process follow its rows; see process_nodes.hpp.
  const bool moves = has_process(a.network) && has_process(b.network);
  if (!moves) {
    compare.same("its hidden nodes", up_to_hidden_layer(a.network).nodes(),
                 up_to_hidden_layer(b.network).nodes());
    compare.same("its centres", a.network.nodes(), b.network.nodes());
  }
  compare.same("its transform", name_of(a.transform), name_of(b.transform));
  compare.same<std::string_view>("what it holds out", first_recipe.structure.name(),
                                 other_recipe.structure.name());
  compare.same("its seed", first_recipe.seed, other_recipe.seed);
  compare.same("sigma", sigma_text(first_recipe, a), sigma_text(other_recipe, b));
  compare.scaling(a.schema.inputs, b.schema.inputs);
  compare.scaling(a.schema.targets, b.schema.targets);
  compare.require(layers_of(a.network, moves) == layers_of(b.network, moves) &&
                      std::ranges::equal(a.network.inputs, b.network.inputs, same_encoding),
                  "its layer's weights");
  compare.require(a.network.effects.store() == b.network.effects.store(),
                  "its categories' effects");
  compare.same("whether it imputes", a.impute, b.impute);
  // A fill value that no row took has left no trace, and the first model's will serve.
  if (!other_training.rows.had_gaps) return;
  for (std::size_t at = 0; at < a.schema.inputs.size(); ++at) {
    const Column& column = a.schema.inputs[at];
    compare.require(column.fill == b.schema.inputs[at].fill,
                    fmt::format("the value that fills gaps in \"{}\"", column.name));
  }
}

}  // namespace gprelm::detail
