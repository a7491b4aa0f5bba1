#include "fit/averaging.hpp"

#include <algorithm>
#include <vector>

#include "features/tree_group.hpp"

namespace gprelm::detail {
namespace {

/// A mean's squared error is that of its members less their variance, whatever the target is. That
/// variance is estimated without a row's own forest, which differs from the others mostly in not
/// having seen the row.
HostMatrix gains_of(Backend& cpu, const TreeGroup& trees, ConstMatrix coefficients,
                    ConstMatrix rows) {
  const Index forests = trees.forests();
  std::vector<HostMatrix> means;
  for (Index forest = 0; forest < forests; ++forest) {
    means.emplace_back(coefficients.cols, rows.cols);
    cpu.gemm(1, Op::transposed, coefficients, Op::plain,
             trees.features_of(cpu, forest, rows).view(), 0, means.back().view());
  }
  const auto count = static_cast<double>(forests);
  HostMatrix gains(coefficients.cols, rows.cols);
  for (Index row = 0; row < rows.cols; ++row) {
    for (Index output = 0; output < gains.rows; ++output) {
      Moments others{};
      for (Index forest = 0; forest < forests; ++forest) {
        const double mean = means[forest](output, row);
        if (trees.has_seen(forest, rows, row)) others.merge({1, mean, 0, mean, mean});
      }
      gains(output, row) = (count - 1) / count * others.squared_deviations / (count - 2);
    }
  }
  return gains;
}

}  // namespace

HostMatrix averaging_gains(Job& job, const Network& network, const Posterior& posterior,
                           ConstMatrix rows) {
  constexpr Index most_rows = 1024;  // Only their mean is used.
  Index first = 0;
  for (const auto& group : network.last().groups) {
    const auto* trees = dynamic_cast<const TreeGroup*>(group.get());
    if (trees != nullptr && trees->forests() > 2) {
      const HostMatrix coefficients =
          download(job.backend(), posterior.coefficients.row_range(first, trees->width()));
      return gains_of(job.cpu(), *trees, coefficients.view(),
                      rows.col_range(0, std::min(rows.cols, most_rows)));
    }
    first += group->width();
  }
  return {};
}

}  // namespace gprelm::detail
