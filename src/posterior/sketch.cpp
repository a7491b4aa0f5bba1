#include "posterior/sketch.hpp"

#include <cmath>
#include <cstdint>

#include "backend/cpu.hpp"
#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

/// SplitMix64's top bit, which NumPy can repeat in three lines.
double sign_numbered(Index number) {
  std::uint64_t bits = static_cast<std::uint64_t>(number + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits >> 63U == 0 ? 1 : -1;
}

/// A direction to a row. They are orthogonal, and of the length that makes the estimate unbiased.
Array random_directions(Backend& cpu, Index width) {
  Array directions = make_array(cpu, sketch_rank, width);
  for (Index at = 0; at < directions.size(); ++at) directions.data[at] = sign_numbered(at);
  const Array gram = make_array(cpu, sketch_rank, sketch_rank);
  cpu.syrk(Op::plain, directions, 0, gram);
  if (!cpu.cholesky(gram)) fail(Code::numerical, "the sketch's directions are not independent");
  cpu.trsm(Op::plain, gram, directions);
  scale(cpu, directions, std::sqrt(static_cast<double>(width) / sketch_rank));
  return directions;
}

}  // namespace

Posterior sketch_of(const Posterior& posterior) {
  Backend& cpu = cpu::serial();
  const Array directions = random_directions(cpu, posterior.factor.rows);
  const auto replace = [&](ConstArray& factor) {
    const Array sketch = transposed(cpu, directions);
    cpu.trsm(Op::transposed, factor, sketch);
    factor = sketch;
  };
  Posterior result = posterior;
  result.sketched = true;
  replace(result.factor);
  for (Posterior::Noisier& each : result.noisier) replace(each.factor);
  return result;
}

double least_likely_fraction(const Posterior& sketch) {
  constexpr double normal_quantile = 1.645;
  const auto width = static_cast<double>(sketch.factor.rows);
  return 1 - normal_quantile * std::sqrt(2.0 / sketch_rank - 2 / width);
}

}  // namespace gprelm::detail
