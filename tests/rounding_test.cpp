// The operations of fast precision against plain loops. Every back end must give those loops' very
// bits, and so each other's.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "backend/float32.hpp"
#include "cpu/whole_syrk.hpp"
#include "support/backends.hpp"
#include "support/tables.hpp"
#include "support/vector_targets.hpp"

namespace gprelm::test {
namespace {

using namespace detail;

/// Random nodes, laid out as a `Float32Layer`.
struct PlainLayer {
  PlainLayer(Index nodes, Index inputs) : shape{nullptr, nodes, inputs} {
    values.resize(ceil_div(nodes, Float32Layer::padding) * Float32Layer::padding * (inputs + 1));
    const HostMatrix drawn = uniform(inputs + 1, nodes, 5, -4, 4);
    for (Index node = 0; node < nodes; ++node) {
      for (Index at = 0; at <= inputs; ++at) {
        values[shape.offset(node) + at * feature_group] = static_cast<float>(drawn(at, node));
      }
    }
  }

  [[nodiscard]] float output(Index node, const HostMatrix& x, Index row) const {
    const float* weights = &values[shape.offset(node)];
    float t = weights[shape.inputs * feature_group];
    for (Index at = 0; at < shape.inputs; ++at) {
      t = std::fma(weights[at * feature_group], float32_input(x(at, row)), t);
    }
    return float32_sigmoid(t);
  }

  Float32Layer shape;
  std::vector<float> values;
};

/// Rows for `round_rows`, of which some cannot be rounded.
struct HardRows {
  static constexpr Index count = 83;
  static constexpr Index outputs = 3;

  HardRows(Index nodes, int to_bits, bool with_weights)
      : layer(nodes, 5), bits(to_bits), centres(padded(nodes)), gains(padded(nodes)) {
    const HostMatrix drawn = uniform(2, nodes, 6, 0.9, 1);
    for (Index node = 0; node < nodes; ++node) {
      centres[node] = static_cast<float>(drawn(0, node) - 0.95);
      gains[node] = static_cast<float>(drawn(1, node) * largest_whole(bits) / 1.1);
    }
    for (Index extra = 0; extra <= outputs; ++extra) {
      extras(0, extra) = extra == 0 ? 0 : 0.3;
      extras(1, extra) = Digits::beside(bits).largest / 40.0;
    }
    x(2, 7) = 1e30;  // Beyond float32's inputs.
    x(1, 8) = -5e6;  // Far outside, but within them.
    y(1, 9) = 1e3;   // Beyond the targets' span.
    y(2, 82) = -1e100;
    if (!with_weights) return;
    sqrt_weights = uniform(1, count, 3, 0.3, 1);
    sqrt_weights(0, 20) = 0;
    sqrt_weights(0, 21) = 1e-3;  // Weights of 1e-6 and 1e6.
    sqrt_weights(0, 22) = 1e3;
    sqrt_weights(0, 23) = 35;  // Only its features pass their span.
    for (Index row = 0; row < count; ++row) {
      for (Index output = 0; output < outputs; ++output) y(output, row) *= sqrt_weights(0, row);
    }
  }

  [[nodiscard]] Index width() const { return RowsToRound::width(layer.shape.nodes, outputs, bits); }

  /// All in host memory.
  [[nodiscard]] RowsToRound arguments(bool correlates) const {
    return {.layer = layer.shape,
            .correlates = correlates,
            .centres = centres.data(),
            .gains = gains.data(),
            .extras = extras.view(),
            .least_sqrt_weight = 0.01,
            .inputs = x.view(),
            .sqrt_weights = sqrt_weights.view(),
            .targets = y.view()};
  }

  /// A row's hidden outputs, and their centring.
  [[nodiscard]] std::pair<std::vector<float>, Float32Centring> outputs_at(bool correlates,
                                                                          Index row) const {
    std::vector<float> h;
    std::array<float, feature_group> sums{};
    std::array<float, feature_group> squares{};
    for (Index node = 0; node < layer.shape.nodes; ++node) {
      h.push_back(layer.output(node, x, row));
      const float offset = h.back() - h.front();
      sums[node % feature_group] += offset;
      squares[node % feature_group] = std::fma(offset, offset, squares[node % feature_group]);
    }
    if (!correlates) return {h, {}};
    return {h, float32_centring(h.front(), sums.data(), squares.data(), std::ssize(h))};
  }

  /// A row's whole numbers, or none if it cannot be rounded.
  [[nodiscard]] std::vector<int> expected(bool correlates, Index row) const {
    const RowsToRound rows = arguments(correlates);
    const auto [h, centring] = outputs_at(correlates, row);
    if (centring.gain == 0 || !rows.admits(row, bits)) return {};
    std::vector<int> whole(width());
    for (Index node = 0; node < std::ssize(h); ++node) {
      const double value = RowsToRound::feature(h[node], centring, rows.centres[node],
                                                rows.gains[node] * rows.float32_sqrt_weight(row));
      if (std::abs(value) > largest_whole(bits)) return {};
      whole[node] = static_cast<int>(std::rint(value));
    }
    rows.put_digits(row, bits, [&](Index at, int value) { whole[at] = value; });
    return whole;
  }

  PlainLayer layer;
  int bits;
  std::vector<float> centres;
  std::vector<float> gains;
  HostMatrix extras{2, 1 + outputs};
  HostMatrix x = uniform(5, count, 1, -1, 1);
  HostMatrix y = uniform(outputs, count, 2);
  HostMatrix sqrt_weights;
};

class Rounding : public EveryBackend {
 protected:
  template <class T>
  T* resident(const std::vector<T>& values) {
    kept_.push_back(backend().allocate(std::ssize(values) * Index{sizeof(T)}));
    backend().upload(values.data(), kept_.back().get(), std::ssize(values) * Index{sizeof(T)});
    return static_cast<T*>(kept_.back().get());
  }
  Matrix resident(const HostMatrix& matrix) {
    if (matrix.values.empty()) return {};
    return {resident(matrix.values), matrix.rows, matrix.cols, matrix.rows};
  }
  template <class T>
  std::vector<T> fetched(const void* from, Index count) {
    std::vector<T> values(count);
    backend().download(from, values.data(), count * Index{sizeof(T)});
    return values;
  }

  /// A row to a column, with the padding.
  HostMatrix values_of(WholeBlock block) {
    const Index bytes = WholeBlock::bytes(block.width, block.count);
    const auto pairs = fetched<std::int16_t>(block.data, bytes / 2);
    const auto slices = fetched<std::int8_t>(block.data, bytes);
    HostMatrix values(padded(block.width), padded(block.count));
    for (Index row = 0; row < values.cols; ++row) {
      for (Index at = 0; at < values.rows; ++at) {
        const int high = block.bits > 8 ? slices[block.cuda_offset(at, row, 1)] : 0;
        values(at, row) = backend().device() == host
                              ? pairs[block.cpu_offset(at, row)]
                              : 256 * high + slices[block.cuda_offset(at, row, 0)];
      }
    }
    return values;
  }

  /// `check` is told whether the back end has a fused multiply-add, and so the defined bits.
  void on_each_unit(const std::function<void(bool exact)>& check) {
    if (backend().device() != host) return check(true);
    on_each_vector_target([&] {
      const std::string name = cpu::vector_target();
      check(name.starts_with("AVX") || name.starts_with("NEON"));
    });
  }

  void check_rounding(const HardRows& table, bool correlates, bool exact) {
    const Index nodes = table.layer.shape.nodes;
    RowsToRound rows = table.arguments(correlates);
    rows.layer.data = resident(table.layer.values);
    rows.centres = resident(table.centres);
    rows.gains = resident(table.gains);
    rows.extras = resident(table.extras);
    rows.inputs = resident(table.x);
    rows.sqrt_weights = resident(table.sqrt_weights);
    rows.targets = resident(table.y);
    rows.fates = resident(std::vector<Fate>(HardRows::count));
    rows.features = resident(HostMatrix(nodes, HardRows::count, 99));
    rows.units = resident(Values(nodes, 0.25));
    if (table.sqrt_weights.cols > 0) rows.centring = resident(HostMatrix(2, HardRows::count));
    const std::vector<char> dirt(WholeBlock::bytes(table.width(), HardRows::count), 77);
    const WholeBlock block{resident(dirt), table.width(), HardRows::count, table.bits};
    backend().round_rows(rows, block);

    const HostMatrix got = values_of(block);
    const auto fates = fetched<Fate>(rows.fates, HardRows::count);
    const HostMatrix features = download(backend(), rows.features);
    const HostMatrix centrings = download(backend(), rows.centring);
    HostMatrix expected(got.rows, got.cols);
    HostMatrix restored(nodes, HardRows::count, 99);
    for (Index row = 0; row < HardRows::count; ++row) {
      const std::vector<int> whole = table.expected(correlates, row);
      std::ranges::copy(whole, &expected(0, row));
      const double sqrt_weight = table.arguments(correlates).sqrt_weight(row);
      const Fate otherwise = sqrt_weight == 0 ? Fate::weightless : Fate::left_out;
      EXPECT_EQ(fates[row], whole.empty() ? otherwise : Fate::rounded) << row;
      if (!rows.centring.empty()) {
        const auto [h, centring] = table.outputs_at(correlates, row);
        EXPECT_NEAR(centrings(1, row), centring.gain, exact ? 0 : 1e-5);
        for (Index node = 0; node < nodes; ++node) {
          restored(node, row) = (h[node] - centring.mean) * centring.gain;
        }
      }
      for (Index node = 0; node < nodes && !whole.empty(); ++node) {
        restored(node, row) = table.centres[node] + 0.25 * got(node, row) / sqrt_weight;
      }
    }
    EXPECT_LE(largest_difference(got.values, expected.values), exact ? 0 : 1);
    EXPECT_LE(largest_difference(features.values, restored.values), exact ? 1e-9 : 1e-5);
    // A single node has no correlation. Otherwise only the rows made hard are left out.
    const auto left_out = correlates && nodes == 1      ? HardRows::count
                          : table.sqrt_weights.cols > 0 ? 7
                                                        : 3;
    EXPECT_EQ(std::ranges::count(fates, Fate::rounded), HardRows::count - left_out);
    check_sums(block, got);
  }

  void check_sums(WholeBlock block, const HostMatrix& values) {
    const Index order = values.rows;
    const WholeSums sums{resident(std::vector<std::int64_t>(2 * order * order)), order, 2 * order,
                         order};
    backend().whole_syrk(block, sums.col_range(0, order));
    for (int twice = 0; twice < 2; ++twice) {
      backend().whole_syrk(block, sums.col_range(order, order));
    }
    HostMatrix units(block.width, 1);
    HostMatrix expected(block.width, block.width);
    for (Index i = 0; i < block.width; ++i) {
      units(i, 0) = std::ldexp(1.0, static_cast<int>(i % 3));
      for (Index j = 0; j <= i; ++j) {
        for (Index row = 0; row < values.cols; ++row) {
          expected(i, j) += 3 * units(i, 0) * units(j, 0) * values(i, row) * values(j, row);
        }
      }
    }
    const Matrix out = resident(HostMatrix(block.width, block.width, 1));
    backend().scale_sums(sums, resident(units), out);
    EXPECT_EQ(largest_difference(download(backend(), out).values, expected.values), 0);
  }

 private:
  std::vector<std::shared_ptr<void>> kept_;
};
ON_EVERY_BACKEND(Rounding);

TEST_P(Rounding, RowsBecomeTheDefinedWholeNumbersAndTheirExactSums) {
  on_each_unit([&](bool exact) {
    for (const auto& [nodes, bits] : {std::pair{1, 12}, {16, 8}, {37, 12}, {45, 14}, {141, 16}}) {
      for (const bool correlates : {true, false}) {
        for (const bool weighted : {false, true}) {
          SCOPED_TRACE(testing::PrintToString(std::tuple(nodes, bits, correlates, weighted)));
          check_rounding({nodes, bits, weighted}, correlates, exact);
        }
      }
    }
  });
}

TEST_P(Rounding, CandidatesAreScoredInTheDefinedOrder) {
  for (const auto& [candidates, count, sides] :
       {std::tuple{1, 1, 1}, {150, 301, 17}, {9, 128, 43}}) {
    const PlainLayer layer(candidates, 3);
    const HostMatrix x = uniform(3, count, 1, -1, 1);
    const HostMatrix drawn = uniform(sides, count, 2, -1, 1);
    const std::vector<float> x32(x.values.begin(), x.values.end());
    const std::vector<float> sides32(drawn.values.begin(), drawn.values.end());
    HostMatrix expected(candidates, sides);
    for (Index at = 0; at < expected.view().size(); ++at) {
      for (Index first = 0; first < count; first += CandidateScoring::run) {
        float sum = 0;
        for (Index row = first; row < std::min<Index>(count, first + CandidateScoring::run);
             ++row) {
          sum = std::fma(layer.output(at % candidates, x, row),
                         sides32[row * sides + at / candidates], sum);
        }
        expected.values[at] += sum;
      }
    }
    const CandidateScoring scoring{{resident(layer.values), candidates, 3},
                                   {resident(x32), 3, count, 3},
                                   {resident(sides32), sides, count, sides},
                                   resident(HostMatrix(candidates, sides))};
    on_each_unit([&](bool exact) {
      backend().shift(std::nan(""), 0, scoring.out);
      backend().score_candidates(scoring);
      EXPECT_LE(largest_difference(download(backend(), scoring.out).values, expected.values),
                exact ? 1e-13 : 1e-4);
    });
  }
}

TEST(Float32, TheSigmoidIsWithinThreeRoundings) {
  for (int step = -30000; step <= 30000; ++step) {
    const float t = static_cast<float>(step) / 1000;
    const double truth = 1 / (1 + std::exp2(double{t}));
    ASSERT_NEAR(float32_sigmoid(t), truth, 3 * FLT_EPSILON * truth) << t;
  }
  EXPECT_EQ(float32_sigmoid(-FLT_MAX), 1);
  EXPECT_NEAR(float32_sigmoid(FLT_MAX), 0, 1e-9);
}

TEST(Float32, DigitsStayInRangeAndAddUpTo23Bits) {
  for (const int bits : {8, 12, 16}) {
    const Digits digits = Digits::beside(bits);
    Values values = uniform(1, 1000, 1, -digits.largest, digits.largest).values;
    values.insert(values.end(), {0.5, 1.5, -2.5, 1.0 * digits.largest, -1.0 * digits.largest});
    for (const double value : values) {
      double rest = value;
      double sum = 0;
      for (int place = 0; place < digits.count; ++place) {
        const int digit = digits.take(rest);
        ASSERT_LE(std::abs(digit), largest_whole(bits));
        sum += digit * std::pow(2 * digits.largest, -place);
      }
      ASSERT_NEAR(sum, value, 0x1p-23 * digits.largest);
    }
  }
}

/// Most features are at the largest magnitude on every row, so their 32-bit sums are as full as
/// they can get. One has the low byte -128, and the last few are random.
std::vector<std::int16_t> edge_values(const WholeBlock& block) {
  const int largest = largest_whole(block.bits);
  std::vector<std::int16_t> values(WholeBlock::bytes(block.width, block.count) / 2);
  Random random(1, Random::Purpose::layer);
  for (Index row = 0; row < block.count; ++row) {
    for (Index at = 0; at < block.width; ++at) {
      Index value = at % 3 == 0 ? -largest : largest;
      if (at == 4 && largest > 128) value = -(largest - 128) / 256 * 256 - 128;
      if (at > 8 && at % 2 == 0) value = random.below(2 * largest + 1) - largest;
      values[block.cpu_offset(at, row)] = static_cast<std::int16_t>(value);
    }
  }
  return values;
}

TEST(VectorTargets, WholeSumsAreExactAtTheEdgeOfOverflow) {
  for (const int bits : {8, 12, 14, 16}) {
    for (const auto& [width, count] : {std::pair{1, 1}, {21, 512}, {67, 1101}, {170, 700}}) {
      WholeBlock block{nullptr, width, count, bits};
      std::vector<std::int16_t> values = edge_values(block);
      block.data = values.data();
      const Index order = padded(width);
      std::vector<std::int64_t> expected(order * order, 5);
      for (Index j = 0; j < width; ++j) {
        for (Index i = j; i < width; ++i) {
          for (Index row = 0; row < count; ++row) {
            expected[i + j * order] +=
                std::int64_t{values[block.cpu_offset(i, row)]} * values[block.cpu_offset(j, row)];
          }
        }
      }
      on_each_vector_target([&] {
        for (const bool vnni : {false, cpu::has_vnni()}) {
          std::vector<std::int64_t> sums(order * order, 5);
          cpu::whole_syrk(2, block, {sums.data(), order, order, order}, vnni);
          for (Index j = 0; j < order; ++j) std::fill_n(&sums[j * order], j, 5);
          EXPECT_TRUE(sums == expected) << bits << " bits, width " << block.width << ", " << vnni;
        }
      });
    }
  }
}

}  // namespace
}  // namespace gprelm::test
