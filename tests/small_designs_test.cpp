// The default fit's exact process.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "backend/cpu.hpp"
#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

/// Smooth in its first two inputs, and blind to any others.
Table ripple(Index rows, std::uint64_t seed, double noise = 0, Index inputs = 2) {
  return make_table(rows, inputs, seed, [=](const double* x, Random& random) {
    return std::sin(6 * x[0]) + 2 * x[0] * x[1] * x[1] + noise * random.normal();
  });
}

Values function_deviation(const Model& model, const HostMatrix& x, const Compute& compute = {}) {
  return output_of(model, x, &Outputs::function_deviation, 1, compute);
}

double covered_fraction(const Model& model, const Table& test) {
  return score(model, test.rows()).coverage.value();
}

class SmallDesigns : public EveryBackend {};
ON_EVERY_BACKEND(SmallDesigns);

TEST_P(SmallDesigns, IsTheExactPosteriorOfItsKernelMatrix) {
  using detail::Op;
  // The first has the process alone, and the second other nodes beside it.
  for (const Table& table : {ripple(18, 1, 0.2), ripple(60, 1, 0.2)}) {
    const Model model = Model::from_bytes(fit(table.rows(), {.compute = compute()}).to_bytes());
    const Index rows = table.size();
    ASSERT_EQ(model.info().local_nodes, rows);
    EXPECT_EQ(model.info().ridge_nodes > 1, rows > 18);
    const HostMatrix x = uniform(2, 6, 2, -0.5, 1.5);
    const auto prior = [&](const HostMatrix& a, const HostMatrix& b) {
      HostMatrix matrix(b.cols, a.cols);
      model.kernel_matrix(a.table(), b.table(), matrix.values, host, compute());
      return matrix;
    };
    detail::Backend& cpu = detail::cpu::serial();
    HostMatrix system = prior(table.x, table.x);
    add_to_diagonal(cpu, system.view(), std::pow(model.info().sigma, 2));
    ASSERT_TRUE(cpu.cholesky(system.view()));
    const HostMatrix cross = prior(x, table.x);
    HostMatrix solved = cross;
    cpu.cholesky_solve(system.view(), solved.view());

    const Column& target = model.schema().targets.front();
    Values mean(6, target.offset);
    for (Index at = 0; at < 6; ++at) {
      for (Index row = 0; row < rows; ++row)
        mean[at] += solved(row, at) * (table.y(0, row) - target.offset);
    }
    EXPECT_LE(largest_difference(output_of(model, x, &Outputs::mean, 1, compute()), mean), 1e-6);

    // The covariance is Eq. 15's times one factor.
    HostMatrix expected = prior(x, x);
    cpu.gemm(-1, Op::transposed, cross.view(), Op::plain, solved.view(), 1, expected.view());
    Values covariance = output_of(model, x, &Outputs::covariance, 6, compute());
    const Values paper = predict_paper(model, x, compute()).deviation;
    EXPECT_NEAR(paper[0], target.scale * std::sqrt(expected(0, 0)), 1e-6);
    EXPECT_NEAR(std::sqrt(covariance[7]), function_deviation(model, x, compute())[1], 1e-6);
    const double factor = expected(0, 0) / covariance[0];
    for (double& value : covariance) value *= factor;
    EXPECT_LE(largest_difference(covariance, expected.values), 1e-6);
  }
}

TEST_P(SmallDesigns, TheDeviationShrinksAtTheRowsAndReachesThePriorsFarAway) {
  const Table table = ripple(20, 1);
  const Model model = fit(table.rows(), {.compute = compute()});
  EXPECT_LT(rmse(model, table), 1e-5);
  EXPECT_LT(std::ranges::max(function_deviation(model, table.x, compute())), 2e-3);
  HostMatrix x(2, 4, 0.5);
  for (Index at = 0; at < 4; ++at) x(0, at) = std::array{1.2, 1.6, 50.0, 5000.0}[at];
  const Values away = function_deviation(model, x, compute());
  EXPECT_LT(away[0], away[1]);
  EXPECT_LT(away[1], away[2]);
  EXPECT_GT(away[2], model.schema().targets.front().scale);
  EXPECT_NEAR(away[3], away[2], 1e-6);
  // The fit all but passes through its rows, and yet each can be left out.
  EXPECT_GT(std::ranges::max(model.leave_one_out(table.rows(), compute())), 1e-3);
}

TEST_P(SmallDesigns, NewRowsGetNodesHoweverTheyCome) {
  const Table all = ripple(50, 1);
  const UpdateOptions options{.compute = compute()};
  const Model first = fit(all.first(20).rows(), {.compute = compute()});
  const Table rest = rows_from(all, 20, 30);
  const Model updated = update(Model::from_bytes(first.to_bytes()), rest.rows(), options);
  EXPECT_EQ(updated.info().local_nodes, 50);
  EXPECT_LT(std::ranges::max(function_deviation(updated, rest.x)), 2e-3);
  const Table test = ripple(300, 2);
  EXPECT_LT(rmse(updated, test), 0.2 * rmse(first, test));
  const Model merged = merge(std::vector{fit_like(first, rest.rows(), options), first}, options);
  EXPECT_LE(largest_difference(merged.predict(test.x.table()), updated.predict(test.x.table())),
            1e-6);
}

TEST(ExactProcess, ALongStreamAfterAFewRowsGetsEnoughNodes) {
  const Model first = fit(ripple(10, 1).rows());
  const Model updated = Model::from_bytes(update(first, ripple(9000, 2).rows()).to_bytes());
  EXPECT_EQ(updated.info().local_nodes, 512);
  const Table test = ripple(2000, 3);
  EXPECT_LT(rmse(updated, test), rmse(first, test) / 20);
  EXPECT_NEAR(covered_fraction(updated, test), 0.95, 0.02);
}

TEST(ExactProcess, AllThatDescendsFromOneFitMerges) {
  const Table all = ripple(17100, 1, 0.05);
  const auto rows = [&](Index first, Index count) { return rows_from(all, first, count); };
  const Model first = fit(rows(0, 20).rows());
  const Model grown = update(first, rows(20, 10).rows());
  const Model merged =
      merge(std::vector{grown, update(fit_like(first, rows(30, 70).rows()), rows(100, 8500).rows()),
                        fit_like(grown, rows(8600, 8500).rows())});
  const HostMatrix x = uniform(2, 50, 2);
  EXPECT_LE(largest_difference(merged.predict(x.table()),
                               update(first, rows(20, 17080).rows()).predict(x.table())),
            1e-6);
  expect_error(Error::Code::data, "differs from model 1", [&] {
    merge(std::vector{first, fit(rows(20, 20).rows())});
  });
}

TEST(ExactProcess, AnUpdateKeepsWithinItsMemory) {
  const Compute limited{.device = "cpu", .memory = Index{16} << 20};
  Model model = fit(ripple(20, 1).rows(), {.compute = limited});
  for (const Index rows : {1000, 9000}) {
    model = update(model, ripple(rows, rows).rows(), {.compute = limited});
    EXPECT_LT(rmse(model, ripple(200, 2)), 1e-3);
  }
}

TEST(ExactProcess, MoreInputsThanRowsAreNotExplainedByChance) {
  const auto wide = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 100, seed, [](const double* x, Random& random) {
      double sum = 0.1 * random.normal();
      for (int input = 0; input < 100; ++input) sum += x[input] * std::sin(input) / 7;
      return sum;
    });
  };
  for (int seed = 1; seed <= 4; ++seed) {
    const Model model = fit(wide(60, seed).rows());
    EXPECT_GT(model.info().estimated_error[0], 0.6 * rmse(model, wide(500, 9))) << seed;
  }
}

TEST(ExactProcess, UselessInputsGetLongLengthScales) {
  const Model model = fit(ripple(50, 1, 0, 6).rows());
  EXPECT_LT(rmse(model, ripple(500, 2, 0, 6)), 0.02);
  const Values& importance = model.info().importance;
  EXPECT_GT(importance[0] + importance[1], 0.99);
}

TEST(ExactProcess, AGridIsAsGoodAsRandomPoints) {
  Table grid = ripple(144, 1);
  for (Index row = 0; row < 144; ++row) {
    const auto [high, low] = std::div(row, Index{12});
    const double a = grid.x(0, row) = static_cast<double>(high) / 11;
    const double b = grid.x(1, row) = static_cast<double>(low) / 11;
    grid.y(0, row) = std::sin(6 * a) + 2 * a * b * b;
  }
  EXPECT_LT(rmse(fit(grid.rows()), ripple(500, 2)), 1e-4);
}

TEST(ExactProcess, IntervalsHoldOnFewRows) {
  for (const auto& [rows, noise] : {std::pair(12, 0.0), {30, 0.0}, {40, 0.1}}) {
    const Table test = ripple(300, 99, noise, 3);
    double covered = 0;
    for (int seed = 0; seed < 20; ++seed)
      covered += covered_fraction(fit(ripple(rows, seed, noise, 3).rows()), test) / 20;
    EXPECT_GT(covered, 0.91) << rows;
    EXPECT_LT(covered, 0.999) << rows;
  }
}

TEST(ExactProcess, AStepKeepsTheOtherNodes) {
  const auto step = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 3, seed, [](const double* x, Random& random) {
      return (x[0] > 0.4 && x[1] > 0.3 ? 1 : 0) + 0.01 * random.normal();
    });
  };
  const Model model = fit(step(300, 1).rows());
  EXPECT_GT(model.info().box_nodes, 1);
  EXPECT_LT(rmse(model, step(1000, 2)), 0.13);
}

TEST(ExactProcess, NothingJumpsWhereTheRowsOutgrowTheNodes) {
  const auto bumps = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 4, seed, [](const double* x, Random& /*random*/) {
      return std::sin(4 * x[0] * x[1]) * std::cos(3 * x[2]) + x[3] * x[3];
    });
  };
  const Table test = bumps(500, 2);
  const Model past = fit(bumps(1100, 1).rows());
  EXPECT_EQ(past.info().local_nodes, 1024);
  EXPECT_LT(rmse(past, test), 1.3 * rmse(fit(bumps(1000, 1).rows()), test));
  EXPECT_GT(covered_fraction(past, test), 0.9);
}

TEST(ExactProcess, OptionsThatFixTheModelLeaveItOut) {
  const Table table = ripple(30, 1);
  for (const FitOptions& options : {FitOptions{.hidden = 20}, FitOptions{.sigma = 0.1},
                                    FitOptions{.nodes = {NodeKind::ridge}}}) {
    EXPECT_EQ(fit(table.rows(), options).info().local_nodes, 0);
  }
  const Info alone = fit(table.rows(), {.nodes = {NodeKind::local}}).info();
  EXPECT_EQ(alone.local_nodes, 30);
  EXPECT_TRUE(alone.warnings.empty());
}

TEST(ExactProcess, UnitsRepeatsAndConstantsChangeNothing) {
  const Table table = ripple(20, 1);
  const Table test = ripple(100, 2);
  const Values expected = fit(table.rows()).predict(test.x.table());
  const auto stretched = [](Table other) {
    for (Index row = 0; row < other.size(); ++row) other.x(0, row) = 1e6 * other.x(0, row) - 7e5;
    return other;
  };
  EXPECT_LE(
      largest_difference(fit(stretched(table).rows()).predict(stretched(test).x.table()), expected),
      1e-6);
  Table twice = table;
  append_columns(table.x, twice.x);
  append_columns(table.y, twice.y);
  EXPECT_LE(largest_difference(fit(twice.rows()).predict(test.x.table()), expected), 1e-3);

  Table both{table.x, {2, 20, 3}};
  for (Index row = 0; row < 20; ++row) both.y(0, row) = table.y(0, row);
  const Values two = fit(both.rows()).predict(test.x.table());
  // Several targets choose their sigmas again, which may move a mean by about its error.
  EXPECT_NEAR(two[0], expected[0], 2 * rmse(fit(table.rows()), test));
  EXPECT_NEAR(two[1], 3, 1e-9);
}

TEST(ExactProcess, ReplicatesShowTheNoise) {
  Table table = ripple(60, 1);
  Random random(2, Random::Purpose::data);
  for (Index row = 59; row >= 0; --row) {
    for (const Index input : {0, 1}) table.x(input, row) = table.x(input, row % 20);
    table.y(0, row) = table.y(0, row % 20) + 0.1 * random.normal();
  }
  const Model model = fit(table.rows());
  EXPECT_EQ(model.info().local_nodes, 20);
  const Values deviation = predict(model, table.x).deviation;
  EXPECT_NEAR(std::ranges::min(deviation), 0.12, 0.05);
}

TEST(ExactProcess, ADamagedGroupIsRefused) {
  const Model model = fit(ripple(12, 1).rows());
  const auto refused = [&](const auto& damage) {
    EditedFile file(model);
    damage(file, file.description["layers"][0][1]["settings"]);
    expect_error(Error::Code::file, "cannot load", [&] { static_cast<void>(file.load()); });
  };
  refused([](EditedFile& /*file*/, auto& settings) { settings["first_input"] = 1; });
  refused([](EditedFile& /*file*/, auto& settings) { settings["matern_terms"] = 1; });
  refused([](EditedFile& /*file*/, auto& settings) { settings["gain"] = 0; });
  refused([](EditedFile& /*file*/, auto& settings) { settings["kernel_gain"] = 1e308; });
  refused([](EditedFile& /*file*/, auto& settings) { settings["standing_nodes"] = 1e6; });
  refused([](EditedFile& file, auto& /*settings*/) {
    file.tensors.at("layer.0.1.whitener").values.values[0] = 0;
  });
}

class SmallDesignAgreement : public WithGpu {};

TEST_F(SmallDesignAgreement, BothDevicesPredictAlike_cuda) {
  const HostMatrix x = uniform(2, 40, 2);
  for (const Table& table : {ripple(20, 1), ripple(90, 1), ripple(60, 1, 0.1)}) {
    const Prediction cpu = predict(fit(table.rows(), {.compute = on_cpu}), x, {.compute = on_cpu});
    const Prediction gpu = predict(fit(table.rows(), {.compute = on_gpu}), x, {.compute = on_gpu});
    EXPECT_LE(largest_difference(gpu.mean, cpu.mean), 1e-6) << table.size();
    EXPECT_LE(largest_difference(gpu.upper, cpu.upper), 1e-6) << table.size();
  }
}

}  // namespace
}  // namespace gprelm::test
