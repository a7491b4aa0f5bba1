#include "cpu/steps.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/steps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Conditions are tested on vectors of rows, and features are written in vectors of boxes. Between
/// the two, a word for each box says which of so many rows lie in it.
constexpr Index word_rows = 64;

/// `values` has each input's values at the rows, side by side.
HWY_INLINE std::uint64_t rows_in_box(const BoxStep& step, Index box, const double* values) {
  const hn::CappedTag<double, 8> tag;
  std::uint64_t inside = ~std::uint64_t{0};
  for (Index side = 0; side < step.lows.rows; ++side) {
    if (step.lows(side, box) == -BoxStep::open && step.highs(side, box) == BoxStep::open) continue;
    const double* own = values + static_cast<Index>(step.inputs_of_boxes(side, box)) * word_rows;
    const auto low = hn::Set(tag, step.lows(side, box));
    const auto high = hn::Set(tag, step.highs(side, box));
    std::uint64_t met = 0;
    for (std::size_t row = 0; row < word_rows; row += hn::Lanes(tag)) {
      const auto value = hn::LoadU(tag, own + row);
      std::array<std::uint8_t, 8> bits;
      hn::StoreMaskBits(tag, hn::And(hn::Gt(value, low), hn::Le(value, high)), bits.data());
      met |= std::uint64_t{bits[0]} << row;
    }
    inside &= met;
  }
  return inside;
}

void box_features(const BoxStep& step, Index first, Index last) {
  const hn::ScalableTag<double> tag;
  const hn::RebindToUnsigned<decltype(tag)> words;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  const Index boxes = step.out.rows;
  const Scratch memory((step.inputs.rows * word_rows + boxes) * Index{sizeof(double)});
  auto* values = memory.as<double>();
  auto* inside = reinterpret_cast<std::uint64_t*>(values + step.inputs.rows * word_rows);
  for (; first < last; first += word_rows) {
    const Index count = std::min(word_rows, last - first);
    for (Index row = 0; row < count; ++row) {
      for (Index input = 0; input < step.inputs.rows; ++input) {
        values[input * word_rows + row] = step.inputs(input, first + row);
      }
    }
    for (Index box = 0; box < boxes; ++box) inside[box] = rows_in_box(step, box, values);
    for (Index row = 0; row < count; ++row) {
      const std::uint64_t bit = std::uint64_t{1} << row;
      const double* gains = step.gains.data;
      double* out = &step.out(0, first + row);
      Index box = 0;
      for (; box + lanes <= boxes; box += lanes) {
        const auto met = hn::TestBit(hn::LoadU(words, &inside[box]), hn::Set(words, bit));
        hn::StoreU(hn::IfThenElseZero(hn::RebindMask(tag, met), hn::LoadU(tag, gains + box)), tag,
                   out + box);
      }
      for (; box < boxes; ++box) out[box] = (inside[box] & bit) != 0 ? gains[box] : 0;
    }
  }
}

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {
namespace {

HWY_EXPORT(box_features);

template <class AnyStep>
void apply_step(int threads, const AnyStep& step) {
  const auto strip = [&](Index first, Index count) {
    for (Index item = first; item < first + count; ++item) step(item);
  };
  // Planning the strips would take a single row longer than its work.
  if (threads == 1) return strip(0, step.items());
  // A value takes about as long as 30 flops of GEMM.
  parallel_strips(threads, step.items(),
                  30 * static_cast<double>(step.items() * step.item_values()), strip);
}

void apply_step(int threads, const BoxStep& step) {
  if (step.out.cols == 1) {  // A word of rows would be nearly empty.
    for (Index box = 0; box < step.out.rows; ++box) step.out(box, 0) = step.feature(box, 0);
    return;
  }
  parallel_strips(threads, step.out.cols, 30 * static_cast<double>(step.out.size()),
                  [&](Index first, Index count) {
                    HWY_DYNAMIC_DISPATCH(box_features)(step, first, first + count);
                  });
}

}  // namespace

void apply(int threads, const Step& step) {
  std::visit([&](const auto& each) { apply_step(threads, each); }, step.step);
}

}  // namespace gprelm::detail::cpu
#endif
