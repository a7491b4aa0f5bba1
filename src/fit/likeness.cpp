#include "fit/likeness.hpp"

#include <string>

#include "base/fail.hpp"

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

std::string sigma_text(const ModelData& model) {
  return model.automatic_sigma ? "auto" : fmt::to_string(model.info.sigma);
}

}  // namespace

void require_additive(const ModelData& model, std::string_view action) {
  if (model.method == Method::correlation || model.method == Method::elm) return;
  fail(Code::option,
       "{} applies only to the methods correlation and elm, not to {}; fit all the rows", action,
       model.info.method);
}

void require_alike(const ModelData& first, const ModelData& other, Index number) {
  const Comparison compare(number);
  compare.same("its method", first.info.method, other.info.method);
  compare.columns("input", first.schema.inputs, other.schema.inputs);
  compare.columns("target", first.schema.targets, other.schema.targets);
  compare.same("its layer", first.info.layer, other.info.layer);
  compare.same("its hidden nodes", first.info.hidden, other.info.hidden);
  compare.same("its seed", first.info.seed, other.info.seed);
  compare.same("sigma", sigma_text(first), sigma_text(other));
  compare.scaling(first.schema.inputs, other.schema.inputs);
  compare.scaling(first.schema.targets, other.schema.targets);
  compare.require(
      first.nodes.values == other.nodes.values && first.tail_scales == other.tail_scales,
      "its layer's weights");
  compare.same("whether it imputes", first.impute, other.impute);
  for (std::size_t at = 0; at < first.schema.inputs.size(); ++at) {
    const Column& ours = first.schema.inputs[at];
    const Column& theirs = other.schema.inputs[at];
    // A fill value that no row took has left no trace, and the first model's will serve.
    compare.require(ours.fill == theirs.fill || !other.filled,
                    fmt::format("the value that fills gaps in \"{}\"", ours.name));
  }
}

}  // namespace gprelm::detail
