#include "cpu/features.hpp"

#include <algorithm>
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

/// With t = k ln 2 + r, exp(r) is above / below to 2e-19: its [6/6] Pade approximant. Returns 2^k.
/// The caller divides, so that a sigmoid takes a single division. |t| is at most 700.
template <class Tag>
HWY_INLINE hn::Vec<Tag> exp_parts(Tag tag, hn::Vec<Tag> t, hn::Vec<Tag>& above,
                                  hn::Vec<Tag>& below) {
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
  above = hn::MulAdd(r, odd, even);
  below = hn::NegMulAdd(r, odd, even);
  return power;
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> sigmoid(Tag tag, hn::Vec<Tag> z) {
  const auto t = hn::Min(hn::Max(hn::Neg(z), hn::Set(tag, -largest_activation)),
                         hn::Set(tag, largest_activation));
  hn::Vec<Tag> above;
  hn::Vec<Tag> below;
  const auto power = exp_parts(tag, t, above, below);
  return hn::Div(below, hn::MulAdd(power, above, below));
}

/// As `Kernel::operator()`.
template <class Tag>
HWY_INLINE hn::Vec<Tag> kernel_value(Tag tag, const Kernel& kernel, hn::Vec<Tag> product,
                                     hn::Vec<Tag> squares) {
  const auto gain = hn::Set(tag, kernel.gain);
  const auto limit = hn::Set(tag, kernel.limit);
  if (kernel.degree == 0) {
    auto distance = hn::Max(hn::NegMulAdd(hn::Set(tag, 2), product, squares), hn::Zero(tag));
    if (kernel.matern_terms > 0)
      distance = hn::Sqrt(hn::Add(distance, hn::Set(tag, kernel.softening)));
    const auto exponent = hn::Mul(gain, distance);
    hn::Vec<Tag> above;
    hn::Vec<Tag> below;
    const auto t = hn::Min(exponent, limit);
    const auto power = exp_parts(tag, hn::Neg(t), above, below);
    if (kernel.matern_terms > 1) {
      const auto one = hn::Set(tag, 1);
      const auto third = hn::Set(tag, kernel.matern_terms == 3 ? 1.0 / 3 : 0);
      above = hn::Mul(above, hn::MulAdd(t, hn::MulAdd(t, third, one), one));
    }
    return hn::IfThenZeroElse(hn::Gt(exponent, limit), hn::Mul(power, hn::Div(above, below)));
  }
  auto base = hn::Min(hn::Max(hn::MulAdd(gain, product, gain), hn::Zero(tag)), limit);
  auto power = hn::Set(tag, 1);
  for (Index left = kernel.degree; left > 0; left /= 2, base = hn::Mul(base, base)) {
    if (left % 2 == 1) power = hn::Mul(power, base);
  }
  return power;
}

template <class Tag>
HWY_INLINE void kernel_run(Tag tag, Kernel kernel, const double* products, const double* left,
                           double right, Index first, Index last, double* out) {
  for (Index i = first; i < last; i += static_cast<Index>(hn::Lanes(tag))) {
    const auto squares = hn::Add(hn::LoadU(tag, left + i), hn::Set(tag, right));
    hn::StoreU(kernel_value(tag, kernel, hn::LoadU(tag, products + i), squares), tag, out + i);
  }
}

void kernel_values(const Kernel& kernel, const double* products, const double* left, double right,
                   Index count, double* out) {
  const Index whole = count - count % static_cast<Index>(hn::Lanes(Wide()));
  kernel_run(Wide(), kernel, products, left, right, 0, whole, out);
  kernel_run(Single(), kernel, products, left, right, whole, count, out);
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
    h[nodes] = weight * sqrt_half;
    centring(0, col) = mean;
    centring(1, col) = gain;
  }
}

/// Two vectors of rows by four columns.
HWY_INLINE void product_tile(ConstMatrix a, ConstMatrix b, Matrix c, Index i, Index j) {
  const Wide tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  auto top0 = hn::Zero(tag), top1 = top0, top2 = top0, top3 = top0;
  auto low0 = top0, low1 = top0, low2 = top0, low3 = top0;
  for (Index k = 0; k < a.cols; ++k) {
    const auto top = hn::LoadU(tag, &a(i, k));
    const auto low = hn::LoadU(tag, &a(i + lanes, k));
    top0 = hn::MulAdd(top, hn::Set(tag, b(k, j)), top0);
    low0 = hn::MulAdd(low, hn::Set(tag, b(k, j)), low0);
    top1 = hn::MulAdd(top, hn::Set(tag, b(k, j + 1)), top1);
    low1 = hn::MulAdd(low, hn::Set(tag, b(k, j + 1)), low1);
    top2 = hn::MulAdd(top, hn::Set(tag, b(k, j + 2)), top2);
    low2 = hn::MulAdd(low, hn::Set(tag, b(k, j + 2)), low2);
    top3 = hn::MulAdd(top, hn::Set(tag, b(k, j + 3)), top3);
    low3 = hn::MulAdd(low, hn::Set(tag, b(k, j + 3)), low3);
  }
  hn::StoreU(top0, tag, &c(i, j));
  hn::StoreU(low0, tag, &c(i + lanes, j));
  hn::StoreU(top1, tag, &c(i, j + 1));
  hn::StoreU(low1, tag, &c(i + lanes, j + 1));
  hn::StoreU(top2, tag, &c(i, j + 2));
  hn::StoreU(low2, tag, &c(i + lanes, j + 2));
  hn::StoreU(top3, tag, &c(i, j + 3));
  hn::StoreU(low3, tag, &c(i + lanes, j + 3));
}

void thin_product(ConstMatrix a, ConstMatrix b, Matrix c) {
  const Index height = 2 * static_cast<Index>(hn::Lanes(Wide()));
  // The last tiles overlap the ones before them.
  for (Index j = 0; j < c.cols; j += 4) {
    for (Index i = 0; i < c.rows; i += height) {
      product_tile(a, b, c, std::min(i, c.rows - height), std::min(j, c.cols - 4));
    }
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
HWY_EXPORT(kernel_values);
HWY_EXPORT(thin_product);
HWY_EXPORT(target);

std::string vector_target() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

void thin_product(ConstMatrix a, ConstMatrix b, Matrix c) {
  HWY_DYNAMIC_DISPATCH(thin_product)(a, b, c);
}

void sigmoids(ConstMatrix bias, Matrix a) { HWY_DYNAMIC_DISPATCH(sigmoids)(bias, a); }

void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi, Matrix centring) {
  HWY_DYNAMIC_DISPATCH(correlation_features)(bias, scale, phi, centring);
}

void kernel_values(const Kernel& kernel, const double* products, const double* left, double right,
                   Index count, double* out) {
  HWY_DYNAMIC_DISPATCH(kernel_values)(kernel, products, left, right, count, out);
}

double sum_of_squares(const double* values, Index count) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values, count);
}

}  // namespace gprelm::detail::cpu
#endif
