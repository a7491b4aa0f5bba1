#include "cpu/tables.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tables.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// As `summarise`, for each row of `a`, a vector of rows at a time. It leaves out a row that is not
/// finite, and all of them if they are too few.
void summarise_rows(ConstMatrix a, Moments* moments) {
  constexpr Index most_lanes = 8;
  const hn::CappedTag<double, most_lanes> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  for (Index next = 0; next < a.rows && lanes <= a.rows; next += lanes) {
    const Index top = std::min(next, a.rows - lanes);
    const auto origin = hn::LoadU(tag, &a(top, 0));
    auto sum = hn::Zero(tag);
    auto squares = sum;
    auto low = origin;
    auto high = origin;
    for (Index col = 0; col < a.cols; ++col) {
      const auto value = hn::LoadU(tag, &a(top, col));
      const auto offset = hn::Sub(value, origin);
      sum = hn::Add(sum, offset);
      squares = hn::Add(squares, hn::Mul(offset, offset));
      low = hn::Min(low, value);
      high = hn::Max(high, value);
    }
    const auto values_of = [&](hn::Vec<decltype(tag)> vector) HWY_ATTR {
      std::array<double, most_lanes> values{};
      hn::StoreU(vector, tag, values.data());
      return values;
    };
    const auto count = static_cast<double>(a.cols);
    const auto shift = hn::Div(sum, hn::Set(tag, count));
    const auto means = values_of(hn::Add(origin, shift));
    const auto squared_deviations = values_of(hn::Sub(squares, hn::Mul(sum, shift)));
    const auto lows = values_of(low);
    const auto highs = values_of(high);
    for (Index i = 0; i < lanes; ++i) {
      if (!std::isfinite(means[i])) continue;
      moments[top + i] = {count, means[i], clip(squared_deviations[i], 0, DBL_MAX), lows[i],
                          highs[i]};
    }
  }
}

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(summarise_rows);

Scan scan_rows(const View& table, std::span<const Rule> rules, const View& weights, Index first,
               Index last) {
  Scan scan{{}, std::vector<Moments>(rules.size())};
  if (table.type == View::Type::float64 && table.col_stride == 1 && weights.data == nullptr) {
    const View part = table.slice(first, last - first);
    HWY_DYNAMIC_DISPATCH(summarise_rows)
    ({static_cast<const double*>(part.data), part.cols, part.rows, part.row_stride},
     scan.columns.data());
  }
  for (Index col = 0; col < table.cols; ++col) {
    const Rule rule = rules[col];
    Moments& moments = scan.columns[col];
    if (moments.count == 0) moments = summarise(table, weights, col, first, last, 1);
    // Mostly the summary has seen every value, and shows that all are allowed.
    if (!rule.whole && moments.count == static_cast<double>(last - first) &&
        rule.allows(moments.low) && rule.allows(moments.high))
      continue;
    const Index end = scan.invalid ? scan.invalid->row : last;
    for (Index row = first; row < end; ++row) {
      if (!rule.allows(element(table, row, col))) {
        scan.invalid = Cell{row, col};
        break;
      }
    }
  }
  return scan;
}

[[gnu::flatten]] void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out) {
  // A term at a time, over rows that stay in the cache, so that its kind is tested only once.
  constexpr Index run = 32;
  for (Index first = 0; first < out.cols; first += run) {
    const Index last = std::min(out.cols, first + run);
    for (Index t = 0; t < out.rows; ++t) {
      const auto apply = [&, view = table](const Term term) {
        for (Index row = first; row < last; ++row) {
          const double value = term(element(view, row, term.column));
          out(t, row) = scale.empty() ? value : scale(0, row) * value;
        }
      };
      const Term& term = terms[t];
      if (term.kind == Term::Kind::number) {
        apply({Term::Kind::number, term.column, term.offset, term.gain, term.fill});
      } else {
        apply(term);
      }
    }
  }
}

}  // namespace gprelm::detail::cpu
#endif
