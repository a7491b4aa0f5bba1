// The library inside another program, with that program's habits and mistakes.

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

View without_strides(const HostMatrix& matrix) {
  return {.data = matrix.values.data(), .rows = matrix.cols, .cols = matrix.rows};
}

TEST(Guest, AViewWithoutStridesIsRowMajorInEveryCall) {
  Table table = friedman(90);
  table.weights = uniform(1, 90, 3, 0.5, 2).values;
  const Rows rows = table.rows();
  const Rows bare{
      without_strides(table.x), without_strides(table.y), {table.weights.data(), 90, 1}};
  const HostMatrix layer = uniform(9, 6, 4);
  FitOptions options{.sigma = 0.1, .layer_weights = layer.table()};
  const Model model = fit(rows, options);
  options.layer_weights = without_strides(layer);
  const Values mean = model.predict(rows.x);
  EXPECT_EQ(fit(bare, options).predict(rows.x), mean);
  EXPECT_EQ(model.predict(bare.x), mean);
  EXPECT_EQ(model.predict(bare.x.slice(7, 1)), model.predict(rows.x.slice(7, 1)));
  EXPECT_EQ(update(model, bare).predict(rows.x), update(model, rows).predict(rows.x));
  EXPECT_EQ(fit_like(model, bare).predict(rows.x), fit_like(model, rows).predict(rows.x));
  EXPECT_EQ(score(model, bare).rmse, score(model, rows).rmse);
  EXPECT_EQ(model.leave_one_out(bare), model.leave_one_out(rows));
  EXPECT_EQ(cross_validate(bare, {options}).trials[0].test.rmse,
            cross_validate(rows, {options}).trials[0].test.rmse);
  const auto matrices = [&](const View& x) {
    std::vector<Values> all{Values(x.rows * 9), Values(x.rows * x.rows), Values(x.rows * 6)};
    model.hidden_layer(x, all[0]);
    model.kernel_matrix(x, x, all[1]);
    model.contributions(x, all[2]);
    return all;
  };
  EXPECT_EQ(matrices(bare.x), matrices(rows.x));
}

/// A table in two chunks, which `change` may alter before each pass but the first.
class Changing final : public Source {
 public:
  Changing(Table table, std::function<void(Table&)> change, detail::Backend* device = nullptr)
      : table_(std::move(table)), change_(std::move(change)), device_(device) {}

  void rewind() override {
    if (passes_++ > 0) change_(table_);
    first_ = 0;
  }

  std::optional<Rows> next() override {
    if (first_ == table_.size()) return std::nullopt;
    chunk_ = rows_from(table_, first_, first_ == 0 ? 50 + passes_ : table_.size() - first_);
    first_ += chunk_.size();
    Rows rows = chunk_.rows();
    placed_.clear();
    for (View* view : {&rows.x, &rows.y, &rows.weights}) {
      if (device_ == nullptr) break;
      const auto& memory = placed_.emplace_back(device_->allocate(8 * view->rows * view->cols));
      *view = device_->upload_table(*view, memory.get());
      device_->synchronize();
    }
    return rows;
  }

 private:
  Table table_;
  std::function<void(Table&)> change_;
  detail::Backend* device_;
  Table chunk_;
  std::vector<std::shared_ptr<void>> placed_;
  Index first_ = 0;
  int passes_ = 0;
};

class Sources : public EveryBackend {
 protected:
  static Table weighted() {
    Table table = friedman(300);
    table.weights = uniform(1, 300, 3, 0.5, 2).values;
    return table;
  }
};
ON_EVERY_BACKEND(Sources);

TEST_P(Sources, AnyOtherValueInALaterPassIsRefused) {
  const std::vector<std::function<void(Table&)>> changes{
      [](Table& table) { table.y(0, 299) = std::nextafter(table.y(0, 299), 0); },
      [](Table& table) { table.x(4, 0) = -table.x(4, 0); },
      [](Table& table) { table.weights[100] *= 2; },
      [](Table& table) { std::swap(table.y(0, 1), table.y(0, 2)); },
      [](Table& table) { std::swap(table.x(0, 1), table.x(1, 1)); },
      [](Table& table) { table = table.first(299); }};
  for (const auto& change : changes) {
    for (detail::Backend* device : {static_cast<detail::Backend*>(nullptr), &backend()}) {
      Changing source(weighted(), change, device);
      expect_error(Error::Code::data, "other rows",
                   [&] { fit(source, random_layer(9, 0.1, compute())); });
    }
  }
}

/// While a GPU works on such a chunk, other threads take its checksum.
TEST_P(Sources, AChangeInALongChunkIsRefusedToo) {
  const Table table = friedman(30'000);
  const FitOptions options = random_layer(2, 0.1, compute());
  const auto change = [](Table& later) { later.x(4, 29'999) /= 2; };
  Changing changing(table, change, nullptr);
  expect_error(Error::Code::data, "other rows", [&] { fit(changing, options); });
  const auto leave = [](Table& /*later*/) {};
  Changing steady(table, leave, nullptr);
  EXPECT_EQ(fit(steady, options).info().rows, table.size());
}

TEST_P(Sources, TheSameRowsMayComeInAnotherOrder) {
  const auto reverse = [](Table& table) {
    std::vector<Index> order(table.size());
    std::iota(order.rbegin(), order.rend(), 0);
    table = table.take(order);
  };
  const Table table = weighted();
  Changing source(table, reverse, &backend());
  const FitOptions options = random_layer(9, 0.1, compute());
  EXPECT_LE(largest_difference(fit(source, options).predict(table.x.table()),
                               fit(table.rows(), options).predict(table.x.table())),
            1e-9);
}

TEST(Guest, AnErrorGivesItsPlace) {
  const auto place_of = [](const Table& table, const FitOptions& options = random_layer(9, 0.1)) {
    try {
      Chunks chunks(table, {7});
      fit(chunks, options);
    } catch (const Error& error) {
      const auto& place = error.place();
      return place ? testing::PrintToString(std::tuple(place->table, place->row, place->column))
                   : "none";
    }
    return std::string("no error");
  };
  Table table = friedman(40);
  EXPECT_EQ(place_of(table, {.sigma = -1}), "none");
  table.y(0, 33) = -2;
  EXPECT_EQ(place_of(table, {.transform = Transform::log}), R"(("y", 33, 0))");
  table.y(0, 30) = INFINITY;
  EXPECT_EQ(place_of(table), R"(("y", 30, 0))");
  table.x(3, 20) = NAN;
  EXPECT_EQ(place_of(table), R"(("x", 20, 3))");
  table.weights.assign(40, 1);
  table.weights[9] = -1;
  EXPECT_EQ(place_of(table), R"(("weights", 9, 0))");
}

TEST(Guest, TheHostsTrapsAndRoundingStayItsOwn) {
  const Table table = steps(600);
  const auto results = [&](const ProgressCallback& progress) {
    FitOptions options = small_mixed_layer();
    options.progress = progress;
    Chunks chunks(table, {250});
    const Model model = Model::from_bytes(update(fit(chunks, options), table.rows()).to_bytes());
    Values all = predict(model, table.x).upper;
    all.push_back(model.predict(table.x.table().slice(3, 1))[0]);
    all.push_back(*score(model, table.rows()).rmse);
    return all;
  };
  const Values expected = results({});

  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
  const auto is_the_hosts = [&] {
    return fegetexcept() == traps && std::fegetround() == FE_UPWARD;
  };
  bool in_callbacks = true;
  std::fenv_t usual{};
  std::fegetenv(&usual);
  std::feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(traps) < 0) GTEST_SKIP() << "this processor cannot trap";
  std::fesetround(FE_UPWARD);
  const Values got = results([&](const Progress& /*progress*/) {
    in_callbacks = in_callbacks && is_the_hosts();
    return true;
  });
  EXPECT_THROW(fit(table.rows(), {.sigma = NAN}), Error);
  const bool afterwards = is_the_hosts() && std::fetestexcept(traps) == 0;
  std::fesetenv(&usual);
  EXPECT_TRUE(in_callbacks);
  EXPECT_TRUE(afterwards);
  EXPECT_EQ(got, expected);
}

/// How many bytes of a thread's stack `work` changes.
std::ptrdiff_t stack_used_by(std::function<void()> work) {
  constexpr unsigned char untouched = 0xa5;
  std::vector<unsigned char> stack(std::size_t{2} << 20U, untouched);
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread{};
  const auto start = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  EXPECT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return stack.end() -
         std::ranges::find_if(stack, [](unsigned char byte) { return byte != untouched; });
}

TEST(Guest, OneRowNeedsLittleStack) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer enlarges every frame";
#endif
  const Table table = steps(600);
  FitOptions wide = random_layer(1500, 0.1);
  wide.impute = true;
  wide.solver = Solver::primal;
  for (const FitOptions& options : {small_mixed_layer(), wide}) {
    const Model model = fit(table.rows(), options);
    for (const Variance variance : {Variance::exact, Variance::sketched}) {
      Values values(3);
      Values gradient(4);
      std::uint8_t novel = 0;
      const std::span all(values);
      const std::ptrdiff_t used = stack_used_by([&] {
        model.predict(table.x.table().slice(0, 1),
                      {.mean = all.first(1),
                       .lower = all.subspan(1, 1),
                       .upper = all.last(1),
                       .novel = {&novel, 1},
                       .gradient = gradient},
                      {.variance = variance});
      });
      EXPECT_LT(used - stack_used_by([] {}), 12 << 10) << model.info().hidden;
    }
  }
}

TEST(Guest, AModelThatWasMovedFromThrows) {
  const Table table = friedman(30);
  Model model = fit(table.rows(), random_layer(9, 0.1));
  const Model other = std::move(model);
  const View x = table.x.table();
  // NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  for (const auto& call : std::vector<std::function<void()>>{
           [&] { static_cast<void>(model.info()); }, [&] { static_cast<void>(model.schema()); },
           [&] { static_cast<void>(model.predict(x)); },
           [&] { static_cast<void>(model.to_bytes()); }, [&] { static_cast<void>(model.rank()); },
           [&] { update(model, table.rows()); }, [&] { score(model, table.rows()); },
           [&] {
             merge(std::vector{other, model});
           }}) {
    expect_error(Error::Code::data, "moved from", call);
  }
  // NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  model = other;
  EXPECT_EQ(model.predict(x), other.predict(x));
}

TEST(Guest, TheLibraryHasItsHeadersVersion) { EXPECT_EQ(version(), GPRELM_VERSION); }

}  // namespace
}  // namespace gprelm::test
