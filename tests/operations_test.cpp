// Each back-end operation against plain loops, on ragged shapes with strides wider than the rows.

#include <hwy/targets.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "cpu/features.hpp"
#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using namespace detail;
using Entry = std::function<double(Index, Index)>;

HostMatrix tabulate(Index rows, Index cols, const Entry& entry) {
  HostMatrix result(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) result(i, j) = entry(i, j);
  }
  return result;
}

HostMatrix flip(Op op, const HostMatrix& a) {
  return op == Op::plain ? a : tabulate(a.cols, a.rows, [&](Index i, Index j) { return a(j, i); });
}

HostMatrix times(const HostMatrix& a, const HostMatrix& b) {
  HostMatrix result(a.rows, b.cols);
  for (Index j = 0; j < b.cols; ++j) {
    for (Index k = 0; k < a.cols; ++k) {
      for (Index i = 0; i < a.rows; ++i) result(i, j) += a(i, k) * b(k, j);
    }
  }
  return result;
}

HostMatrix lower(const HostMatrix& a) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return i < j ? 0 : a(i, j); });
}

/// Well conditioned.
HostMatrix triangle(Index n) {
  HostMatrix result = lower(uniform(n, n, 9, 0, 1 / static_cast<double>(n)));
  for (Index i = 0; i < n; ++i) result(i, i) += 1;
  return result;
}

/// For sums of `terms` products of numbers near 1.
double tolerance(Index terms) {
  return 4 * DBL_EPSILON * std::pow(static_cast<double>(terms), 1.5);
}

class Operations : public EveryBackend {
 protected:
  /// A copy on the back end, with NaN between its columns.
  Array put(const HostMatrix& matrix) {
    Array wide = make_array(backend(), matrix.rows + 3, matrix.cols);
    backend().shift(std::nan(""), 0, wide);
    wide.rows = matrix.rows;
    copy(backend(), borrow(backend(), matrix.view()), wide);
    return wide;
  }
  HostMatrix get(ConstMatrix matrix) { return download(backend(), matrix); }

  View resident(const HostMatrix& table) {
    kept_.push_back(put(table));
    return {kept_.back().data,   table.cols,        table.rows, kept_.back().stride, 1,
            View::Type::float64, backend().device()};
  }

 private:
  std::vector<Array> kept_;
};
ON_EVERY_BACKEND(Operations);

#define EXPECT_CLOSE(a, b, bound) EXPECT_LE(largest_difference((a).values, (b).values), bound)

TEST_P(Operations, Gemm) {
  const HostMatrix a = uniform(211, 150, 1);
  const HostMatrix b = uniform(150, 190, 2);
  HostMatrix expected = times(a, b);
  for (double& value : expected.values) value = 3 - 2 * value;
  for (const Op op_a : {Op::plain, Op::transposed}) {
    for (const Op op_b : {Op::plain, Op::transposed}) {
      const Array c = put({211, 190, 1});
      backend().gemm(-2, op_a, put(flip(op_a, a)), op_b, put(flip(op_b, b)), 3, c);
      EXPECT_CLOSE(get(c), expected, tolerance(150));
    }
  }
}

TEST_P(Operations, OneColumn) {
  const HostMatrix factor = triangle(75);
  const HostMatrix x = uniform(75, 1, 4);
  for (const Op op : {Op::plain, Op::transposed}) {
    const Array b = put({75, 1, std::nan("")});
    backend().gemm(1, op, put(factor), Op::plain, put(x), 0, b);
    EXPECT_CLOSE(get(b), times(flip(op, factor), x), tolerance(75));
    backend().trsm(op, put(factor), b);
    EXPECT_CLOSE(get(b), x, tolerance(75));
  }
  const Array b = put(times(factor, times(flip(Op::transposed, factor), x)));
  backend().cholesky_solve(put(factor), b);
  EXPECT_CLOSE(get(b), x, tolerance(75));
}

TEST_P(Operations, KernelsInEitherPart) {
  const HostMatrix products = uniform(71, 71, 1);
  const HostMatrix squares = uniform(1, 71, 2, 0.5, 1);
  const auto exact = [&](const Kernel& kernel, Index i, Index j) {
    if (kernel.degree > 0) {
      return std::pow(std::min(kernel.gain * (products(i, j) + 1), kernel.limit), kernel.degree);
    }
    const double gap = std::max(squares(0, i) + squares(0, j) - 2 * products(i, j), 0.0);
    const double t = kernel.gain * (kernel.matern_terms > 0 ? std::sqrt(gap) : gap);
    const std::array factors{1.0, 1.0, 1 + t, 1 + t + t * t / 3};
    return t > kernel.limit ? 0 : factors.at(kernel.matern_terms) * std::exp(-t);
  };
  for (const Kernel kernel : {Kernel{0, 0.5}, Kernel{0, 600}, Kernel{1, 3}, Kernel{99, 0.9, 1.5},
                              Kernel{0, 2, 700, 1}, Kernel{0, 2, 700, 2}, Kernel{0, 9, 10, 3}}) {
    for (const Part part : {Part::whole, Part::lower}) {
      const Array out = put(products);
      const ConstArray norms = borrow(backend(), squares.view());
      backend().kernel(kernel, out, norms, norms, part, out);
      const HostMatrix expected = tabulate(71, 71, [&](Index i, Index j) {
        return part == Part::lower && i < j ? products(i, j) : exact(kernel, i, j);
      });
      const HostMatrix found = get(out);
      for (std::size_t at = 0; at < found.values.size(); ++at) {
        // An exponent of 700 magnifies its own rounding error that much.
        ASSERT_NEAR(found.values[at], expected.values[at], 1e-12 * expected.values[at]);
      }
    }
  }
}

TEST_P(Operations, ProductsOfElements) {
  const HostMatrix a = uniform(37, 21, 1);
  const HostMatrix row = uniform(1, 21, 2);
  const Array b = put({37, 21, 3});
  backend().multiply(put(a), b);
  backend().multiply(put(row), b);
  backend().sigmoid_slope(put(a), b);
  const HostMatrix expected = tabulate(
      37, 21, [&](Index i, Index j) { return 3 * a(i, j) * row(0, j) * a(i, j) * (1 - a(i, j)); });
  EXPECT_CLOSE(get(b), expected, tolerance(1));
}

TEST_P(Operations, Eigendecomposition) {
  const HostMatrix factor = uniform(45, 45, 1, -1, 1);
  const HostMatrix a = times(factor, flip(Op::transposed, factor));
  const Array vectors = put(lower(a));
  const std::vector<double> values = backend().eigendecompose(vectors, true);
  EXPECT_TRUE(std::ranges::is_sorted(values));
  const HostMatrix v = get(vectors);
  const HostMatrix scaled = tabulate(45, 45, [&](Index i, Index j) { return v(i, j) * values[j]; });
  EXPECT_CLOSE(times(scaled, flip(Op::transposed, v)), a, 45 * tolerance(45));
  EXPECT_LE(largest_difference(backend().eigendecompose(put(lower(a)), false), values),
            45 * tolerance(45));
}

TEST_P(Operations, GemmWithFewTerms) {
  const HostMatrix a = uniform(67, 5, 1);
  const HostMatrix b = uniform(5, 7, 2);
  const Array c = put({67, 7, std::nan("")});
  backend().gemm(1, Op::plain, put(a), Op::plain, put(b), 0, c);
  EXPECT_CLOSE(get(c), times(a, b), tolerance(5));
}

TEST_P(Operations, Syrk) {
  for (const auto [n, k] : {Cell{1, 1}, Cell{33, 7}, Cell{131, 777}, Cell{258, 1100}}) {
    const HostMatrix a = uniform(n, k, 3);
    HostMatrix expected = times(a, flip(Op::transposed, a));
    for (double& value : expected.values) value += 2;
    for (const Op op : {Op::plain, Op::transposed}) {
      const Array c = put({n, n, 1});
      backend().syrk(op, put(flip(op, a)), 2, c);
      EXPECT_CLOSE(lower(get(c)), lower(expected), tolerance(k)) << n;
    }
  }
}

/// As one lane of the primal solver calls them, at every remainder of the CPU's 12 x 4 tiles.
TEST_P(Operations, SolvesAndAddsUpRaggedBlocks) {
  for (Index n = 24; n < 36; ++n) {
    const Index k = n == 35 ? 517 : n - 12;
    const HostMatrix x = uniform(n, k, 3);
    const Array b = put(times(triangle(n), x));
    backend().trsm(Op::plain, put(triangle(n)), b);
    EXPECT_CLOSE(get(b), x, tolerance(n)) << n;

    HostMatrix expected = times(x, flip(Op::transposed, x));
    for (double& value : expected.values) value += 3;
    const Array c = put({n, n, 3});
    backend().syrk(Op::plain, put(x), 1, c);
    EXPECT_CLOSE(lower(get(c)), lower(expected), tolerance(k)) << n;
  }
}

TEST_P(Operations, TriangularSolves) {
  const HostMatrix factor = triangle(203);
  const HostMatrix x = uniform(203, 301, 4);
  for (const Op op : {Op::plain, Op::transposed}) {
    const Array b = put(times(flip(op, factor), x));
    backend().trsm(op, put(factor), b);
    EXPECT_CLOSE(get(b), x, tolerance(203));
  }
  const Array b = put(times(factor, times(flip(Op::transposed, factor), x)));
  backend().cholesky_solve(put(factor), b);
  EXPECT_CLOSE(get(b), x, tolerance(203));
}

/// A GPU solves for so many columns with a kernel of ours.
TEST_P(Operations, TriangularSolvesOfManyColumns) {
  for (const Index n : {1, 32, 101}) {
    const HostMatrix x = uniform(n, 2100, 4);
    const Array b = put(times(triangle(n), x));
    backend().trsm(Op::plain, put(triangle(n)), b);
    EXPECT_CLOSE(get(b), x, tolerance(n)) << n;
  }
}

TEST_P(Operations, Cholesky) {
  const HostMatrix factor = triangle(530);
  HostMatrix square = times(factor, flip(Op::transposed, factor));
  const Array a = put(square);
  ASSERT_TRUE(backend().cholesky(a));
  backend().clear_upper(a);
  EXPECT_CLOSE(get(a), factor, tolerance(530));
  for (const double bad : {-1.0, std::nan("")}) {
    square(529, 529) = bad;
    EXPECT_FALSE(backend().cholesky(put(square))) << bad;
  }
}

TEST_P(Operations, QrKeepsTheGramMatrix) {
  for (const auto [rows, cols] : {Cell{400, 150}, Cell{70, 90}}) {
    HostMatrix a = uniform(rows, cols, 5);
    for (Index i = 0; i < rows; ++i) a(i, 3) = a(i, 1);  // Rank deficient.
    const Array r = put(a);
    backend().qr(r);
    const HostMatrix factor = lower(flip(Op::transposed, get(r)));
    EXPECT_CLOSE(times(factor, flip(Op::transposed, factor)), times(flip(Op::transposed, a), a),
                 tolerance(rows));
  }
}

TEST_P(Operations, Elementwise) {
  const HostMatrix a = uniform(37, 37, 6);
  const Array b = put(a);
  backend().add(2, Op::transposed, put(a), -1, b);
  backend().shift(5, 2, b.diagonal());
  const HostMatrix expected = tabulate(
      37, 37, [&](Index i, Index j) { return i == j ? 2 * a(i, i) + 5 : 2 * a(j, i) - a(i, j); });
  EXPECT_CLOSE(get(b), expected, tolerance(2));

  const Array squares = put({1, 37, 1});
  backend().column_squares(-1, put(a), 4, squares);
  const HostMatrix gram = times(flip(Op::transposed, a), a);
  EXPECT_CLOSE(get(squares), tabulate(1, 37, [&](Index, Index j) { return 4 - gram(j, j); }),
               tolerance(37));
}

double true_sigmoid(long double z) { return static_cast<double>(1 / (1 + std::exp(-z))); }

TEST_P(Operations, SigmoidIsAccurateAndSaturates) {
  HostMatrix z = uniform(101, 20, 7, -290, 290);
  for (Index i = 0; i < 1000; ++i) z.values[i] /= 50;
  const HostMatrix bias(101, 1);
  const Array a = put(z);
  backend().sigmoid(put(bias), a);
  const HostMatrix expected =
      tabulate(101, 20, [&](Index i, Index j) { return true_sigmoid(z(i, j)); });
  EXPECT_LE(largest_relative_difference(get(a).values, expected.values), 4 * DBL_EPSILON);

  const Array far = put(tabulate(2, 1, [](Index i, Index) { return i == 0 ? -1e300 : 1e300; }));
  backend().sigmoid(put({2, 1}), far);
  EXPECT_LE(largest_difference(get(far).values, Values{0, 1}), 1e-130);
}

TEST(VectorTargets, EachComputesTheSame) {
  const HostMatrix z = uniform(101, 3, 7, -30, 30);
  const HostMatrix bias(101, 1, 0.0);
  const HostMatrix factors = uniform(3, 5, 8);
  const HostMatrix expected =
      tabulate(101, 3, [&](Index i, Index j) { return true_sigmoid(z(i, j)); });
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    HostMatrix a = z;
    cpu::sigmoids(bias.view(), a.view());
    HostMatrix product(101, 5);
    cpu::thin_product(z.view(), factors.view(), product.view());
    EXPECT_CLOSE(product, times(z, factors), 30 * tolerance(3)) << target;
    EXPECT_EQ(cpu::vector_target(), hwy::TargetName(target));
    EXPECT_LE(largest_relative_difference(a.values, expected.values), 4 * DBL_EPSILON) << target;
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(Operations, CorrelationFeatures) {
  constexpr Index rows = 19;
  for (const Index count : {2, 31, 77, 300, 1061, 2048, 2049}) {
    // The second gain takes some pre-activations past those that are clipped.
    for (const auto& [depth, gain] : {std::pair{1, 3.0}, {16, 200.0}, {40, 1.0}, {41, 0.5}}) {
      const HostMatrix nodes = uniform(count, depth + 1, 8, -gain, gain);
      const HostMatrix inputs = uniform(depth, rows, 9);
      const HostMatrix scale = uniform(1, rows, 10);
      HostMatrix expected(count + 1, rows);
      HostMatrix expected_means(1, rows);
      for (Index row = 0; row < rows; ++row) {
        Values h;
        for (Index node = 0; node < count; ++node) {
          long double sum = nodes(node, depth);
          for (Index at = 0; at < depth; ++at) sum += 1.0L * nodes(node, at) * inputs(at, row);
          h.push_back(true_sigmoid(std::clamp(static_cast<double>(sum), -300.0, 300.0)));
        }
        double& mean = expected_means(0, row);
        double squares = 0;
        for (const double value : h) mean += value / static_cast<double>(count);
        for (const double value : h) squares += (value - mean) * (value - mean);
        const double weight = scale(0, row) / std::sqrt(2);
        for (Index node = 0; node < count; ++node)
          expected(node, row) = weight * (h[node] - mean) / std::sqrt(squares);
        expected(count, row) = weight;
      }
      // Two such outputs can be equal to the last bit.
      if (count == 2 && gain > 100) continue;
      const Array phi = put({count + 1, rows, NAN});
      const Array centring = put({2, rows});
      backend().correlation_features(put(nodes), put(inputs), put(scale), phi, centring);
      EXPECT_CLOSE(get(phi), expected, 1e-13) << count << " x " << depth;
      EXPECT_CLOSE(get(centring.row_range(0, 1)), expected_means, 1e-13) << count << " x " << depth;
    }
  }
}

TEST_P(Operations, ARowWithoutSpreadHasNoZ) {
  const Array phi = put({78, 1, 0.3});
  backend().correlation_features(put({77, 2, 0.1}), put({1, 1, 3}), {}, phi, put({2, 1}));
  Values expected(77, 0);
  expected.push_back(std::sqrt(0.5));
  EXPECT_EQ(get(phi).values, expected);
}

TEST_P(Operations, ScanSummarisesAndFindsTheFirstBadCell) {
  constexpr Index rows = 5000;
  HostMatrix table = tabulate(2, rows, [](Index col, Index row) {
    return col == 0 ? 1e9 + static_cast<double>(row) : static_cast<double>(row % 3);
  });
  HostMatrix weights(1, rows, 1);
  table(0, 0) = std::nan("");
  weights(0, rows - 1) = 0;
  const std::vector<Rule> rules{{.may_be_missing = true}, {.low = 0, .high = 2, .whole = true}};
  const Scan scan = backend().scan(resident(table), rules, resident(weights));
  EXPECT_FALSE(scan.invalid);
  const double n = rows - 2;  // The values 1e9 + 1 to 1e9 + n.
  const Moments& first = scan.columns[0];
  EXPECT_EQ((Values{first.count, first.low, first.high}), (Values{n, 1e9 + 1, 1e9 + n}));
  EXPECT_NEAR(first.mean, 1e9 + (n + 1) / 2, 1e-5);
  EXPECT_NEAR(first.squared_deviations / (n * (n * n - 1) / 12), 1, 1e-9);

  table(0, 4500) = INFINITY;
  table(1, 4499) = 0.5;
  const Cell cell = backend().scan(resident(table), rules, {}).invalid.value();
  EXPECT_EQ(cell.row, 4499);
  EXPECT_EQ(cell.col, 1);
}

/// Wide enough for the CPU's vector loop, which only row-major tables take.
TEST_P(Operations, ScanDoesNotDependOnTheLayout) {
  HostMatrix table = uniform(11, 300, 14, -5, 1e3);
  table(2, 100) = std::nan("");
  const std::vector<Rule> rules(11, {.may_be_missing = true});
  const auto summaries = [&](const View& view) {
    Values all;
    for (const Moments& m : backend().scan(view, rules, {}).columns) {
      all.insert(all.end(), {m.count, m.mean, m.squared_deviations, m.low, m.high});
    }
    return all;
  };
  View by_columns = resident(flip(Op::transposed, table));
  std::swap(by_columns.rows, by_columns.cols);
  std::swap(by_columns.row_stride, by_columns.col_stride);
  EXPECT_EQ(summaries(resident(table)), summaries(by_columns));

  table(10, 7) = -HUGE_VAL;
  const Cell cell = backend().scan(resident(table), rules, {}).invalid.value();
  EXPECT_EQ(cell.row, 7);
  EXPECT_EQ(cell.col, 10);
}

TEST_P(Operations, LowKeysAndGather) {
  const Table table{uniform(3, 900, 11), uniform(1, 900, 12)};
  HostMatrix weights(1, 900, 2);
  for (Index row = 0; row < 900; row += 2) weights(0, row) = 0;
  const std::uint64_t limit = std::uint64_t{1} << 62U;
  std::vector<Index> expected;
  for (Index row = 1; row < 900; row += 2) {
    if (keyed_row(table.rows(), row, 5).key <= limit) expected.push_back(row);
  }
  EXPECT_NEAR(static_cast<double>(expected.size()), 450 / 4.0, 30);
  const Rows rows{resident(table.x), resident(table.y), resident(weights)};
  std::vector<Index> found;
  for (const KeyedRow& keyed : backend().low_keys(rows, 5, limit)) found.push_back(keyed.row);
  EXPECT_EQ(found, expected);
  EXPECT_EQ(backend().gather(rows.x, found).values, table.take(found).x.values);
}

/// More blocks than there are staging buffers, with nothing to wait for between them.
TEST_P(Operations, EncodesManyHostBlocksInARow) {
  constexpr Index blocks = 20;
  const HostMatrix table = uniform(2, 10 * blocks, 13);
  const std::vector<Term> terms{{.column = 1, .offset = 1, .gain = 2}, {.column = 0}};
  const auto resident_terms = upload<Term>(backend(), terms);
  const Array out = put({2, table.cols});
  for (Index block = 0; block < blocks; ++block) {
    HostMatrix part = tabulate(2, 10, [&](Index i, Index j) { return table(i, 10 * block + j); });
    backend().encode(part.table(), resident_terms.get(), {}, out.col_range(10 * block, 10));
    std::ranges::fill(part.values, 0);
  }
  const HostMatrix expected = tabulate(2, table.cols, [&](Index i, Index j) {
    return i == 0 ? 2 * (table(1, j) - 1) : table(0, j);
  });
  EXPECT_EQ(get(out).values, expected.values);
}

}  // namespace
}  // namespace gprelm::test
