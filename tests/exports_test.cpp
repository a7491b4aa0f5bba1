// Exports, and each input's contribution to a prediction.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

Model exported(const Model& model, const std::filesystem::path& path) {
  model.export_to(path);
  return Model::load(path);
}

Values contributions_of(const Model& model, const HostMatrix& x, const Compute& compute = {}) {
  Values values(static_cast<std::size_t>(x.cols * model.info().outputs * (x.rows + 1)));
  model.contributions(x.table(), values, {.compute = compute});
  return values;
}

TEST(Exports, PredictAsTheirModelsDo) {
  const Scratch scratch;
  const Table table = steps(800);
  const Table test = steps(300, 2);
  const auto with = [](FitOptions options) {
    options.schema = step_options().schema;
    options.impute = true;
    return options;
  };
  for (const FitOptions& options :
       {small_mixed_layer(), with(random_layer(100, 1e-7)),
        with({.hidden = 30, .solver = Solver::dual}), with({.method = Method::multilayer}),
        with({.method = Method::rbf, .hidden = 20, .centres = 50})}) {
    const Model model = fit(table.rows(), options);
    const Model small = exported(model, scratch.path / "small");
    const Prediction expected = predict(model, test.x);
    const Prediction got = predict(small, test.x);
    EXPECT_EQ(got.mean, expected.mean);
    EXPECT_LE(largest_difference(got.lower, expected.lower), 1e-4);
    EXPECT_LE(largest_difference(got.deviation, expected.deviation), 1e-4);
    EXPECT_EQ(got.novel, expected.novel);
    EXPECT_EQ(contributions_of(small, test.first(2).x), contributions_of(model, test.first(2).x));
    EXPECT_LE(largest_difference(predict(exported(small, scratch.path / "again"), test.x).lower,
                                 expected.lower),
              1e-4);
    EXPECT_EQ(predict(Model::from_bytes(small.to_bytes()), test.x).lower, got.lower);
    expect_error(Code::data, "only predicts", [&] { update(small, test.first(1).rows()); });
  }
  const Model classes = fit(step_classes(800, 3).rows(), small_mixed_layer(3));
  EXPECT_EQ(exported(classes, scratch.path / "small").predict(test.x.table()),
            classes.predict(test.x.table()));
}

TEST(Exports, AreSmallAndHoldNoTrainingRow) {
  const Scratch scratch;
  Table table = friedman(1500);
  table.y(0, 3) = 123456;
  const Model model = fit(table.rows(), {.hidden = 400, .nodes = {NodeKind::ridge}});
  EXPECT_TRUE(model.export_to(scratch.path / "small").empty());
  const std::string small = contents(scratch.path / "small");
  const std::string whole = model.to_bytes();
  EXPECT_LT(4 * small.size(), whole.size());
  const auto found_in = [&](const std::string& bytes) {
    return std::ranges::count_if(table.x.values, [&](const double& value) {
      return bytes.find(std::string_view(reinterpret_cast<const char*>(&value), sizeof value)) !=
             std::string::npos;
    });
  };
  EXPECT_EQ(found_in(whole), 7500);
  EXPECT_EQ(found_in(small), 0);
  EXPECT_NE(whole.find("123456"), std::string::npos);
  EXPECT_EQ(small.find("123456"), std::string::npos);
}

TEST(Exports, LocalNodesLieOnNoTrainingRow) {
  const Table table = friedman(400);
  const Model model = fit(table.rows(), {.hidden = 40, .nodes = {NodeKind::local}});
  const Index nodes = model.info().hidden;
  ASSERT_GT(model.info().local_nodes, 30);
  Values outputs(static_cast<std::size_t>(400 * nodes));
  model.hidden_layer(table.x.table(), outputs);
  // At its own centre, a node's output is exp(-0.01).
  for (Index at = 0; at < std::ssize(outputs); ++at) {
    if (at % nodes >= nodes - model.info().local_nodes) {
      ASSERT_LT(outputs[at], 0.985);
    }
  }
}

TEST(Exports, SayWhereRowsCannotBeLeftOut) {
  const Scratch scratch;
  const Table table = friedman(40, 1, 0);
  EXPECT_TRUE(mentions(fit(table.rows()).export_to(scratch.path / "process"), "gives away"));
  expect_error(Code::option, "consists of its training rows", [&] {
    fit(table.rows(), {.method = Method::rbf}).export_to(scratch.path / "kernel");
  });
  EXPECT_FALSE(std::filesystem::exists(scratch.path / "kernel"));
}

TEST(Exports, DamagedCodesAreRefused) {
  const Scratch scratch;
  fit(steps(800).rows(), small_mixed_layer()).export_to(scratch.path / "small");
  const EditedFile whole(contents(scratch.path / "small"));
  int packed = 0;
  for (const auto& [name, tensor] : whole.tensors) {
    if (!name.ends_with(".codes")) continue;
    ++packed;
    for (const double byte : {0, 255}) {
      EditedFile file = whole;
      std::ranges::fill(file.tensors[name].values.values, byte);
      expect_error(Code::file, "does not agree", [&] { static_cast<void>(file.load()); });
    }
    EditedFile file = whole;
    file.tensors[name].values.values.resize(--file.tensors[name].values.rows);
    expect_error(Code::file, "does not agree", [&] { static_cast<void>(file.load()); });
  }
  EXPECT_EQ(packed, 4);  // The factor, and three for the forests.
}

class Contributions : public EveryBackend {};
ON_EVERY_BACKEND(Contributions);

TEST_P(Contributions, AddUpToTheMeanOrTheProbability) {
  const HostMatrix x = steps(6, 2).x;
  for (const Index classes : {0, 3}) {
    const Model model = fit((classes == 0 ? steps(500) : step_classes(500, classes)).rows(),
                            small_mixed_layer(classes));
    const Values parts = contributions_of(model, x, compute());
    const Values means = model.predict(x.table());
    for (std::size_t at = 0; at < means.size(); ++at) {
      EXPECT_NEAR(std::reduce(&parts[5 * at], &parts[5 * at] + 5), means[at], 1e-9);
    }
  }
}

TEST(Contribution, IsTheShapleyValue) {
  const Model model =
      fit(make_table(1500, 4, 1,
                     [](const double* x, Random& random) {
                       return 3 * x[0] + 4 * (x[1] - 0.5) * (x[2] - 0.5) + 0.01 * random.normal();
                     })
              .rows(),
          {.hidden = 64, .nodes = {NodeKind::ridge}});
  HostMatrix x(4, 1);
  x.values = {0.9, 1, 1, 0.2};
  // The product is 1 here and 0 on average, and its two inputs share that.
  EXPECT_LE(largest_difference(contributions_of(model, x), Values{1.2, 0.5, 0.5, 0, 1.5}), 0.1);
}

}  // namespace
}  // namespace gprelm::test
