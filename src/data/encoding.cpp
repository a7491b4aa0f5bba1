#include "data/encoding.hpp"

namespace gprelm::detail {
namespace {

std::vector<Term> terms_of(const std::vector<Column>& columns, Term::Kind number,
                           const std::vector<double>& tail_scales = {}) {
  std::vector<Term> terms;
  for (Index at = 0; at < std::ssize(columns); ++at) {
    const Column& column = columns[at];
    for (Index code = 0; code < std::ssize(column.categories); ++code) {
      terms.push_back(
          {.kind = Term::Kind::category, .column = at, .offset = static_cast<double>(code)});
    }
    if (!column.categories.empty()) continue;
    terms.push_back({.kind = number,
                     .column = at,
                     .offset = column.offset,
                     .gain = column.scale == 0 ? 0 : 1 / column.scale,
                     .fill = column.fill});
    if (at < std::ssize(tail_scales) && tail_scales[at] > 0) {
      terms.push_back({.column = at,
                       .offset = column.offset,
                       .gain = 1 / tail_scales[at],
                       .fill = column.fill});
    }
    if (number == Term::Kind::squashed && column.missing > 0) {
      terms.push_back({.kind = Term::Kind::missing, .column = at});
    }
  }
  return terms;
}

}  // namespace

std::vector<Term> input_terms(const Schema& schema, Layer layer,
                              const std::vector<double>& tail_scales) {
  return terms_of(schema.inputs, layer == Layer::grown ? Term::Kind::squashed : Term::Kind::number,
                  tail_scales);
}

std::vector<Term> target_terms(const Schema& schema) {
  return terms_of(schema.targets, Term::Kind::number);
}

std::vector<Term> identity_terms(Index count) {
  return terms_of(std::vector<Column>(static_cast<std::size_t>(count)), Term::Kind::number);
}

}  // namespace gprelm::detail
