#include "operations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "backend/array.hpp"
#include "problem.hpp"
#include "whole_product.hpp"

namespace gprelm::bench {
namespace {

using namespace detail;

constexpr Index nodes = 256;
constexpr Index width = nodes + 1;

/// Makes one benchmark's operands, and races an operation on them.
class Bench {
 public:
  using Work = std::function<void()>;

  Bench(benchmark::State& state, Backend& backend, const Rates& rates, Index order)
      : state_(state), backend_(backend), rates_(rates), order_(order) {}

  Backend* operator->() const { return &backend_; }
  Backend& operator*() const { return backend_; }

  /// Uniform on [0, 1). It gets these values back before every round.
  Matrix random(Index rows, Index cols) { return put(uniform(rows * cols, 5), rows, cols); }

  /// Its lower triangle is well conditioned, both as a factor and as a symmetric matrix.
  Matrix dominant(Index n) {
    std::vector<double> values = uniform(n * n, 6);
    for (double& value : values) value /= static_cast<double>(n);
    for (Index i = 0; i < n; ++i) values[i * (n + 1)] += 2;
    return put(values, n, n);
  }

  /// A table of the benchmarks' inputs, on the device.
  View table(Index rows) {
    return View::row_major(random(inputs, rows).data, rows, inputs, backend_.device());
  }

  /// The terms that take such a table as it is.
  std::shared_ptr<const Term> plain_terms() {
    std::vector<Term> terms(inputs);
    for (Index col = 0; col < inputs; ++col) terms[col].column = col;
    return upload<Term>(backend_, terms);
  }

  void against_copy(Index values, const Work& work) {
    run(work, {"copy", rates_.copy(values * bytes_per_value)});
  }

  void against_syrk(Index n, Index rows, const Work& work) {
    const Matrix block = random(n, rows);
    const Matrix gram = random(n, n);
    const Timer syrk = timed([&] {
      backend_.syrk(Op::plain, block, 1, gram);
      backend_.synchronize();
    });
    syrk();
    run(work, {"syrk", syrk});
  }

  void against_gemm(double flops, const Work& work) {
    const Index order = std::min<Index>(order_, 4096);
    const double fraction = flops / (2 * std::pow(order, 3));
    run(work, {"gemm", [fraction, gemm = rates_.gemm(order)] { return fraction * gemm(); }});
  }

 private:
  Matrix put(const std::vector<double>& values, Index rows, Index cols) {
    const Array first = clone(backend_, borrow(backend_, {values.data(), rows, cols, rows}));
    return operands_.emplace_back(first, make_array(backend_, rows, cols)).second;
  }

  void run(const Work& work, const Rival& floor) {
    const auto once = [&] {
      for (const auto& [first, operand] : operands_) copy(backend_, first, operand);
      backend_.synchronize();
      return seconds_of([&] {
        work();
        backend_.synchronize();
      });
    };
    once();
    race(state_, once, {floor});
  }

  benchmark::State& state_;
  Backend& backend_;
  const Rates& rates_;
  Index order_;
  std::vector<std::pair<Array, Array>> operands_;
};

using Body = std::function<void(Bench&)>;
using Add = std::function<void(const std::string& name, const Body& body)>;

double volume(Index a, Index b, Index c) { return static_cast<double>(a * b * c); }

void add_table_operations(const Add& add, Index rows) {
  add("scan", [=](Bench& on) {
    const View table = on.table(rows);
    const std::vector<Rule> rules(inputs);
    on.against_copy(rows * inputs, [&] { on->scan(table, rules, {}); });
  });
  add("low_keys", [=](Bench& on) {
    const Rows table{.x = on.table(rows)};
    on.against_copy(rows * inputs, [&] { on->low_keys(table, 0, std::uint64_t{1} << 57U); });
  });
  add("gather", [=](Bench& on) {
    const View table = on.table(rows);
    std::vector<Index> chosen;
    for (Index row = 0; row < rows; row += 2) chosen.push_back(row);
    on.against_copy(std::ssize(chosen) * inputs, [&] { on->gather(table, chosen); });
  });
  add("encode", [=](Bench& on) {
    const View table = on.table(rows);
    const auto terms = on.plain_terms();
    const Matrix out = on.random(inputs, rows);
    on.against_copy(out.size(), [&] { on->encode(table, terms.get(), {}, out); });
  });
}

/// The operands of the elementwise operations.
struct Blocks {
  Matrix a;
  Matrix b;
  Matrix bias;
  Matrix two_rows;
  Matrix row;
};

void add_elementwise_operations(const Add& add, Index rows) {
  using Operation = void (*)(Bench&, const Blocks&);
  const auto elementwise = [&](const char* name, Operation operation) {
    add(name, [=](Bench& on) {
      const Blocks blocks{on.random(width, rows), on.random(width, rows), on.random(width, 1),
                          on.random(2, rows), on.random(1, rows)};
      on.against_copy(width * rows, [&] { operation(on, blocks); });
    });
  };
  add("correlation_features", [=](Bench& on) {
    const Matrix layer = on.random(nodes, inputs + 1);
    const Matrix x = on.random(inputs, rows);
    const Matrix phi = on.random(width, rows);
    const Matrix centring = on.random(2, rows);
    on.against_copy(width * rows, [&] { on->correlation_features(layer, x, {}, phi, centring); });
  });
  elementwise("pull_back", [](Bench& on, const Blocks& m) { on->pull_back(m.a, m.two_rows, m.b); });
  elementwise("sigmoid", [](Bench& on, const Blocks& m) { on->sigmoid(m.bias, m.b); });
  elementwise("sigmoid_slope", [](Bench& on, const Blocks& m) { on->sigmoid_slope(m.a, m.b); });
  elementwise("kernel_rbf", [](Bench& on, const Blocks& m) {
    on->kernel({}, m.a, {m.bias.data, 1, width, 1}, m.row, Part::whole, m.b);
  });
  elementwise("kernel_polynomial", [](Bench& on, const Blocks& m) {
    on->kernel({.degree = 20, .gain = 0.5}, m.a, {m.bias.data, 1, width, 1}, m.row, Part::whole,
               m.b);
  });
  elementwise("shift", [](Bench& on, const Blocks& m) { on->shift(1, 2, m.b); });
  elementwise("add", [](Bench& on, const Blocks& m) { on->add(2, Op::plain, m.a, 1, m.b); });
  elementwise("multiply", [](Bench& on, const Blocks& m) { on->multiply(m.a, m.b); });
  elementwise("column_squares",
              [](Bench& on, const Blocks& m) { on->column_squares(1, m.a, 0, m.row); });
}

void add_block_products(const Add& add, Index rows) {
  add("gemm_layer", [=](Bench& on) {
    const Matrix weights = on.random(nodes, inputs);
    const Matrix x = on.random(inputs, rows);
    const Matrix out = on.random(width + 1, rows).row_range(0, nodes);
    on.against_gemm(2 * volume(nodes, inputs, rows),
                    [&] { on->gemm(1, Op::plain, weights, Op::plain, x, 0, out); });
  });
  for (const Index n : {width, 4 * nodes + 1}) {
    add("syrk/" + std::to_string(n + 1), [=](Bench& on) {
      const Matrix block = on.random(n + 1, rows);
      const Matrix gram = on.random(n + 1, n + 1);
      on.against_gemm(volume(n + 1, n + 1, rows), [&] { on->syrk(Op::plain, block, 1, gram); });
    });
    add("trsm/" + std::to_string(n), [=](Bench& on) {
      const Matrix factor = on.dominant(n);
      const Matrix block = on.random(n, rows);
      on.against_gemm(volume(n, n, rows), [&] { on->trsm(Op::plain, factor, block); });
    });
  }
}

void add_whole_products(const Add& add, Index rows) {
  for (const Index n : {width + 1, 4 * nodes + 2}) {
    for (const int bits : {8, 16}) {
      add(fmt::format("whole_syrk/{}/bits:{}", n, bits), [=](Bench& on) {
        const WholeProduct product(*on, n, rows, bits);
        product.add();
        product.check_once_added();
        on.against_syrk(n, rows, [&] { product.add(); });
      });
    }
  }
}

void add_square_operations(const Add& add, Index n) {
  add("transpose", [=](Bench& on) {
    const Matrix a = on.random(n, n);
    const Matrix b = on.random(n, n);
    on.against_copy(n * n, [&] { on->add(1, Op::transposed, a, 0, b); });
  });
  add("clear_upper", [=](Bench& on) {
    const Matrix a = on.random(n, n);
    on.against_copy(n * n, [&] { on->clear_upper(a); });
  });
  add("cholesky", [=](Bench& on) {
    const Matrix a = on.dominant(n);
    on.against_gemm(volume(n, n, n) / 3, [&] {
      if (!on->cholesky(a)) throw std::runtime_error("the matrix has no Cholesky factor");
    });
  });
  add("cholesky_solve", [=](Bench& on) {
    const Matrix factor = on.dominant(n);
    const Matrix b = on.random(n, 1);
    on.against_copy(n * n, [&] { on->cholesky_solve(factor, b); });
  });
  add("qr", [=](Bench& on) {
    const Index cols = n / 4;
    const Matrix a = on.random(n, cols);
    on.against_gemm(2 * volume(n - cols / 3, cols, cols), [&] { on->qr(a); });
  });
  add("eigendecompose", [=](Bench& on) {
    const Index order = n / 4;
    const Matrix a = on.dominant(order);
    // The reduction, divide and conquer, and the transformation back.
    on.against_gemm(14 * volume(order, order, order) / 3, [&] { on->eigendecompose(a, true); });
  });
}

}  // namespace

void add_operations(const std::shared_ptr<Backend>& backend, const Rates& rates, Index order,
                    Index shrink) {
  const Index rows = std::max<Index>(backend->block_rows() / shrink, 16);
  const Index n = std::max<Index>(order / shrink, 32);
  const Add add_one = [&](const std::string& name, const Body& body) {
    add("operation/" + name, 9, [=](benchmark::State& state) {
      Bench on(state, *backend, rates, n);
      body(on);
    });
  };
  add_table_operations(add_one, 16 * rows);
  add_elementwise_operations(add_one, rows);
  add_block_products(add_one, rows);
  add_whole_products(add_one, rows);
  add_square_operations(add_one, n);
}

}  // namespace gprelm::bench
