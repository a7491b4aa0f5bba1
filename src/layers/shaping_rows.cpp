#include "layers/shaping_rows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "backend/cpu.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"
#include "data/encoding.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

HostMatrix mixing_matrix(Index count, Index outputs, std::uint64_t seed) {
  Random random(seed, Random::Purpose::compression);
  HostMatrix matrix(count, outputs);
  for (double& value : matrix.values)
    value = random.normal() / std::sqrt(static_cast<double>(count));
  return matrix;
}

HostMatrix chosen_rows(const HostMatrix& matrix, std::span<const Index> chosen) {
  HostMatrix result(std::ssize(chosen), matrix.cols);
  for (Index col = 0; col < matrix.cols; ++col) {
    for (Index row = 0; row < result.rows; ++row) result(row, col) = matrix(chosen[row], col);
  }
  return result;
}

}  // namespace

double paired_standard_error(std::span<const double> a, std::span<const double> b) {
  if (a.empty() || b.empty()) return 0;
  std::vector<double> differences(a.size());
  std::ranges::transform(a, b, differences.begin(), std::minus());
  const Moments moments = moments_of(differences);
  return std::sqrt(moments.squared_deviations) / moments.count;
}

HostMatrix mixtures(const HostMatrix& outputs, Index count, std::uint64_t seed) {
  HostMatrix result(count, outputs.cols);
  if (outputs.cols == 0) return result;
  cpu::serial().gemm(1, Op::plain, mixing_matrix(count, outputs.rows, seed).view(), Op::plain,
                     outputs.view(), 0, result.view());
  return result;
}

HostMatrix shaping_outputs(const Survey& survey, const HostMatrix& targets, Index most,
                           std::uint64_t seed) {
  std::vector<Term> terms = target_terms(survey.schema);
  if (survey.schema.classifies() && std::ssize(terms) > most) {
    const HostMatrix of_classes = mixing_matrix(most, std::ssize(terms), seed);
    HostMatrix result(most, targets.cols);
    for (Index row = 0; row < targets.cols; ++row) {
      std::ranges::copy(column_of(of_classes, static_cast<Index>(targets(0, row))),
                        &result(0, row));
    }
    return result;
  }
  for (Term& term : terms) {
    const Moments& moments = survey.targets[term.column];
    if (term.kind != Term::Kind::number) continue;
    term.offset = moments.mean;
    term.gain = deviation(moments) > 1e-200 ? 1 / deviation(moments) : 0;
  }
  HostMatrix result(std::ssize(terms), targets.cols);
  cpu::serial().encode(targets.table(), terms.data(), {}, result.view());
  return result.rows > most ? mixtures(result, most, seed) : result;
}

Sample shaping_form(Job& job, const Survey& survey, const Network& network, const Sample& rows,
                    bool may_compress, std::uint64_t seed) {
  Sample result = rows.encoded(job.cpu(), network.inputs, {}, network.effects);
  result.y =
      shaping_outputs(survey, rows.y, may_compress ? mixing.most_outputs : most_outputs, seed);
  for (double& weight : result.weights) weight /= survey.weights.mean;
  return result;
}

ShapingRows shaping_rows(Job& job, const Survey& survey, const Network& network, Index held_out,
                         bool may_compress, std::uint64_t seed) {
  const Sample& given = survey.sample;
  const Sample all = shaping_form(job, survey, network, given, may_compress, seed);
  std::vector<Index> shaping(static_cast<std::size_t>(all.size() - held_out));
  std::iota(shaping.begin(), shaping.end(), held_out);
  ShapingRows result{all.take(shaping), all.first(held_out)};
  if (!survey.schema.classifies()) return result;
  result.classes = std::ssize(survey.schema.targets.front().categories);
  result.compressed = all.y.rows < result.classes;
  result.codes = host_copy(given.y.view().col_range(held_out, result.rows.size()));
  result.held_codes = host_copy(given.y.view().col_range(0, held_out));
  return result;
}

ShapingRows ShapingRows::with_inputs(std::span<const Index> inputs) const {
  ShapingRows result = *this;
  result.rows.x = chosen_rows(rows.x, inputs);
  result.held.x = chosen_rows(held.x, inputs);
  return result;
}

}  // namespace gprelm::detail
