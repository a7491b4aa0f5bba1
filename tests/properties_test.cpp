// With the layer and scaling fixed, the way that rows reach a fit changes only its rounding.

#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

template <class T>
T any(T low, T high) {
  return *rc::gen::resize(100, rc::gen::inRange<T>(low, high + 1));
}

/// Some rows, perhaps weighted and repeated, and the options of a well-conditioned fit.
struct Case {
  explicit Case(std::vector<Method> methods) {
    const auto seed = any<std::uint64_t>(0, 1000);
    const auto inputs = any<Index>(1, 4);
    options = {.method = methods[any<std::size_t>(0, methods.size() - 1)],
               .hidden = any<Index>(1, 20),
               .sigma = std::ldexp(1.0, any(-4, 2)),
               .seed = seed,
               .scale = Scale::none,
               .compute = {.device = "cpu", .threads = 1}};
    if (options.method == Method::correlation) {
      options.layer = Layer::random;
      options.sigma = std::ldexp(1.0, any(-14, 2));  // Both routes.
    }
    if (options.method == Method::rbf) options.lambda2 = 0.5;
    if (options.method == Method::polynomial) options.degree = 2;

    const bool kernel = options.lambda2 || options.degree;
    const auto distinct = any<Index>(1, any(0, 1) == 0 ? 12 : 300);
    const Table pool{uniform(inputs, distinct, seed),
                     uniform(any<Index>(1, 2), distinct, seed + 1)};
    Random random(seed, Random::Purpose::data);
    std::vector<Index> rows(any<Index>(1, kernel ? 150 : 900));
    for (Index& row : rows) row = random.below(distinct);
    table = pool.take(rows);
    if (any(0, 1) == 1) table.weights = uniform(1, table.size(), seed + 2, 0.1, 3).values;
    points = uniform(inputs, 5, seed + 3);
  }

  [[nodiscard]] Table shuffled() const {
    std::vector<Index> order(table.size());
    std::iota(order.begin(), order.end(), 0);
    Random random(any<std::uint64_t>(0, 1000), Random::Purpose::folds);
    for (Index left = table.size(); left > 1; --left) {
      std::swap(order[left - 1], order[random.below(left)]);
    }
    return table.take(order);
  }

  /// The means, and Eq. 15's deviations.
  void expect_as_one_fit(const Model& model) const {
    const Prediction got = predict_paper(model, points);
    const Prediction expected = predict_paper(fit(table.rows(), options), points);
    const double scale = 1 + largest_difference(expected.mean, Values(expected.mean.size()));
    // The plain route may lose 32 of the 52 bits.
    RC_ASSERT(largest_difference(got.mean, expected.mean) < 1e-5 * scale);
    RC_ASSERT(largest_difference(got.deviation, expected.deviation) < 1e-5);
  }

  Table table;
  FitOptions options;
  HostMatrix points;
};

const std::vector every_method{Method::correlation, Method::rbf, Method::polynomial, Method::elm,
                               Method::multilayer};

/// With a fixed seed, unless RC_PARAMS gives others.
template <class Property>
void check(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=40", 0);
  EXPECT_TRUE(rc::check(property));
}

TEST(Properties, RowOrder) {
  check([] {
    const Case given(every_method);
    given.expect_as_one_fit(fit(given.shuffled().rows(), given.options));
  });
}

TEST(Properties, ChunkSize) {
  check([] {
    const Case given(every_method);
    Chunks chunks(given.table, {any<Index>(1, 400), any<Index>(0, 2), any<Index>(0, 40)});
    given.expect_as_one_fit(fit(chunks, given.options));
  });
}

TEST(Properties, Threads) {
  check([] {
    const Case given(every_method);
    FitOptions options = given.options;
    options.compute.threads = any(2, 5);
    given.expect_as_one_fit(fit(given.table.rows(), options));
  });
}

TEST(Properties, MergeOrder) {
  check([] {
    const Case given({Method::correlation, Method::elm});
    const Table table = given.shuffled();
    std::vector<Model> models;
    for (Index first = 0; first < table.size();) {
      std::vector<Index> rows(any<Index>(1, table.size() - first));
      std::iota(rows.begin(), rows.end(), first);
      first += std::ssize(rows);
      const Table part = table.take(rows);
      const int how = models.empty() ? 0 : any(0, 2);
      if (how == 2) {
        models.back() = update(models.back(), part.rows());
      } else {
        models.push_back(how == 0 ? fit(part.rows(), given.options)
                                  : fit_like(models.front(), part.rows()));
      }
    }
    while (models.size() > 1) {
      std::swap(models.back(), models[any<std::size_t>(0, models.size() - 1)]);
      const Model last = models.back();
      models.pop_back();
      Model& other = models[any<std::size_t>(0, models.size() - 1)];
      other = merge(std::vector{last, other});
    }
    given.expect_as_one_fit(models.front());
  });
}

TEST(Properties, SaveAndLoad) {
  check([] {
    const Case given(every_method);
    const Model model = fit(given.table.rows(), given.options);
    const Model loaded = Model::from_bytes(model.to_bytes());
    RC_ASSERT(loaded.to_bytes() == model.to_bytes());
    const PredictOptions options{.compute = given.options.compute};
    const Prediction got = predict(loaded, given.points, options);
    const Prediction expected = predict(model, given.points, options);
    RC_ASSERT(largest_difference(got.mean, expected.mean) < 1e-9);
    RC_ASSERT(largest_difference(got.upper, expected.upper) < 1e-7);
  });
}

}  // namespace
}  // namespace gprelm::test
