#include "cpu/features.hpp"

#include <cstdint>

#include "backend/elements.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/features.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

/// With -z = k ln 2 + r, exp(r) is (even + odd) / (even - odd) to 2e-19: its [6/6] Pade
/// approximant. So 1 / (1 + exp(-z)) takes a single division.
template <class Tag>
HWY_INLINE hn::Vec<Tag> sigmoid(Tag tag, hn::Vec<Tag> z) {
  const auto t = hn::Min(hn::Max(hn::Neg(z), hn::Set(tag, -largest_activation)),
                         hn::Set(tag, largest_activation));
  // Adding this rounds to an integer, and leaves k + 1023 in the lowest bits.
  const auto rounder = hn::Set(tag, 0x1.8p52 + 1023);
  const auto rounded = hn::MulAdd(t, hn::Set(tag, 0x1.71547652b82fep0), rounder);
  const auto k = hn::Sub(rounded, rounder);
  const hn::RebindToUnsigned<Tag> bits;
  const auto power = hn::BitCast(tag, hn::ShiftLeft<52>(hn::BitCast(bits, rounded)));
  // ln 2 in two parts; k times the first is exact.
  const auto r = hn::NegMulAdd(k, hn::Set(tag, 0x1.a39ef35793c76p-33),
                               hn::NegMulAdd(k, hn::Set(tag, 0x1.62e42feep-1), t));
  const auto r2 = hn::Mul(r, r);
  auto even = hn::MulAdd(r2, hn::Set(tag, 1.0 / 665280), hn::Set(tag, 1.0 / 792));
  even = hn::MulAdd(r2, hn::MulAdd(r2, even, hn::Set(tag, 5.0 / 44)), hn::Set(tag, 1));
  auto odd = hn::MulAdd(r2, hn::Set(tag, 1.0 / 15840), hn::Set(tag, 1.0 / 66));
  odd = hn::MulAdd(r2, odd, hn::Set(tag, 0.5));
  const auto below = hn::NegMulAdd(r, odd, even);
  return hn::Div(below, hn::MulAdd(power, hn::MulAdd(r, odd, even), below));
}

/// Replaces h[i] by sigmoid(h[i] + bias[i]) for i in [first, last), and returns their sum.
template <class Tag>
HWY_INLINE double activate(Tag tag, const double* bias, double* h, Index first, Index last) {
  auto sum = hn::Zero(tag);
  for (Index i = first; i < last; i += static_cast<Index>(hn::Lanes(tag))) {
    const auto value = sigmoid(tag, hn::Add(hn::LoadU(tag, h + i), hn::LoadU(tag, bias + i)));
    hn::StoreU(value, tag, h + i);
    sum = hn::Add(sum, value);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

HWY_INLINE double squares_about(double centre, const double* values, Index count) {
  const Wide tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  const auto middle = hn::Set(tag, centre);
  auto first = hn::Zero(tag);
  auto second = hn::Zero(tag);
  Index i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    const auto a = hn::Sub(hn::LoadU(tag, values + i), middle);
    const auto b = hn::Sub(hn::LoadU(tag, values + i + lanes), middle);
    first = hn::MulAdd(a, a, first);
    second = hn::MulAdd(b, b, second);
  }
  double sum = hn::GetLane(hn::SumOfLanes(tag, hn::Add(first, second)));
  for (; i < count; ++i) sum += (values[i] - centre) * (values[i] - centre);
  return sum;
}

HWY_INLINE double activate(const double* bias, double* h, Index count) {
  const Index whole = count - count % static_cast<Index>(hn::Lanes(Wide()));
  return activate(Wide(), bias, h, 0, whole) + activate(Single(), bias, h, whole, count);
}

void sigmoids(ConstMatrix bias, Matrix a) {
  for (Index col = 0; col < a.cols; ++col) activate(bias.data, &a(0, col), a.rows);
}

void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi, Matrix centring) {
  const Index nodes = phi.rows - 1;
  for (Index col = 0; col < phi.cols; ++col) {
    double* h = &phi(0, col);
    const double mean = activate(bias.data, h, nodes) / static_cast<double>(nodes);
    const double weight = scale.empty() ? 1 : scale(0, col);
    const double gain = weight * correlation_gain(squares_about(mean, h, nodes), mean, nodes);
    for (Index i = 0; i < nodes; ++i) h[i] = (h[i] - mean) * gain;
    h[nodes] = weight * root_half;
    centring(0, col) = mean;
    centring(1, col) = gain;
  }
}

double sum_of_squares(const double* values, Index count) { return squares_about(0, values, count); }

std::int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(correlation_features);
HWY_EXPORT(sum_of_squares);
HWY_EXPORT(sigmoids);
HWY_EXPORT(target);

std::string vector_target() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

void sigmoids(ConstMatrix bias, Matrix a) { HWY_DYNAMIC_DISPATCH(sigmoids)(bias, a); }

void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi, Matrix centring) {
  HWY_DYNAMIC_DISPATCH(correlation_features)(bias, scale, phi, centring);
}

double sum_of_squares(const double* values, Index count) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values, count);
}

}  // namespace gprelm::detail::cpu
#endif
