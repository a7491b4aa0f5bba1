#include "data/encoding.hpp"

#include <limits>

namespace gprelm::detail {
namespace {

std::vector<Term> terms_of(const std::vector<Column>& columns, Term::Kind number,
                           const std::vector<double>& tail_scales = {},
                           Index most_indicators = most_inputs) {
  std::vector<Term> terms;
  for (Index at = 0; at < std::ssize(columns); ++at) {
    const Column& column = columns[at];
    if (std::ssize(column.categories) > most_indicators) continue;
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
                              const std::vector<double>& tail_scales, Index most_indicators) {
  return terms_of(schema.inputs, layer == Layer::grown ? Term::Kind::squashed : Term::Kind::number,
                  tail_scales, most_indicators);
}

std::vector<Term> target_terms(const Schema& schema) {
  return terms_of(schema.targets, Term::Kind::number);
}

std::vector<Term> identity_terms(Index count) {
  return terms_of(std::vector<Column>(static_cast<std::size_t>(count)), Term::Kind::number);
}

std::vector<Term> copying_terms(Index count) {
  std::vector<Term> terms = identity_terms(count);
  for (Term& term : terms) term.fill = std::numeric_limits<double>::quiet_NaN();
  return terms;
}

}  // namespace gprelm::detail
