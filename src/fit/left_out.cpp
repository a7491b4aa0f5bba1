#include "fit/left_out.hpp"

#include <utility>

namespace gprelm::detail {

void LeftOut::append(const LeftOut& other, Index row) {
  rows.append(other.rows, row);
  append_columns(host_copy(other.outputs.view().col_range(row, 1)), outputs);
  leverages.resize(other.leverages.size());
  for (std::size_t at = 0; at < leverages.size(); ++at)
    leverages[at].push_back(other.leverages[at][row]);
  noise_numbers = other.noise_numbers;
}

double divisor_for_one(const Sample& rows, Index row, const Residuals& residuals) {
  const double part = 1 / rows.observations(row);
  return std::max(1 - part + part * residuals.divisors[row], 1e-200);
}

LeftOut leave_out(Sample rows, const Residuals& residuals) {
  LeftOut result{{}, rows.y, {{}}};
  for (Index row = 0; row < rows.size(); ++row) {
    const double divisor = divisor_for_one(rows, row, residuals);
    result.leverages.front().push_back(
        residuals.leverage[row] / divisor +
        (residuals.missed_leverage.empty() ? 0 : residuals.missed_leverage[row]));
    for (Index output = 0; output < rows.y.rows; ++output) {
      result.outputs(output, row) -= residuals.values(output, row) / divisor;
    }
  }
  result.rows = std::move(rows);
  return result;
}

LeftOut leave_out(Job& job, const Network& network, const Posterior& posterior, Sample rows,
                  const Residuals& residuals) {
  LeftOut left_out = leave_out(rows, residuals);
  left_out.noise_numbers = posterior.noise_numbers;
  for (Index number = 1; number < posterior.noises(); ++number) {
    LeftOut own = leave_out(
        rows, residuals_of(job, network, posterior.with_noise(number), rows.rows(), rows.counts));
    left_out.leverages.push_back(std::move(own.leverages.front()));
    for (Index output = 0; output < rows.y.rows; ++output) {
      if (posterior.noise_number(output) != number) continue;
      copy(job.cpu(), own.outputs.view().row_range(output, 1),
           left_out.outputs.view().row_range(output, 1));
    }
  }
  return left_out;
}

}  // namespace gprelm::detail
