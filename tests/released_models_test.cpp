// What released versions saved, and what they made of it. The files in tests/models and the values
// here must never change.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

/// The files v1-* in tests/models were fitted to a made-up table with a number and a category. Each
/// v2-* is its namesake, saved again in format 2.
class PinnedFormat : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, PinnedFormat, testing::Values("v1", "v2"),
                         [](const auto& each) { return each.param; });

TEST_P(PinnedFormat, PredictsAsItDid) {
  HostMatrix x(2, 2);
  x.values = {0.4, 1, std::nan(""), 0};
  const auto load = [](const char* name) {
    return Model::load(std::filesystem::path(GPRELM_MODELS) /
                       (GetParam() + "-" + name + ".gprelm"));
  };
  const auto check = [&](const char* name, const Values& mean, const Values& lower) {
    const Prediction p = predict(load(name), x);
    EXPECT_LE(largest_difference(p.mean, mean), 1e-9) << name;
    EXPECT_LE(largest_difference(p.lower, lower), 1e-9) << name;
  };
  check("grown", {1.759144974576, -0.766928090644}, {1.444828750300, -1.142955613180});
  check("dual", {1.186165676900, 0.350506504027}, {-0.344409811796, -1.202341595753});
  check("rbf", {1.350908948521, 0.725462528798}, {-1.354856577953, 0.335786506714});
  check("polynomial", {1.179541732498, 0.213744930443}, {-0.376666155723, -1.342573944203});
  check("elm", {1.148530492256, 0.186608411103}, {-0.375508478151, -1.339391036143});
  check("multilayer", {1.176320421369, 0.193107285375}, {-0.419281305873, -1.383520842669});
  check("fast", {16.038851475496, 10.466229681929},
        {6.629303916115, 0.489043082340});  // Of two numbers.
  const Info fast =
      update(load("fast"), Table{x, {1, 2, 14}}.rows(), {.precision = Precision::fast}).info();
  EXPECT_EQ(fast.bits, 12);
  EXPECT_GT(fast.rounding_ridge, load("fast").info().rounding_ridge);
  EXPECT_LE(largest_difference(load("pseudo-inverse").predict(x.table()),
                               Values{1.179781047982, 0.242061911149}),
            1e-9);
  Values probability(4);
  load("classes").predict(x.table(), {.probability = probability});
  EXPECT_NEAR(probability[1], 0.802971955639, 1e-9);
  EXPECT_NEAR(probability[3], 0.248983803143, 1e-9);

  // Their state is whole too: twice the rows at the same sigma say a little more.
  for (const char* name : {"dual", "elm"}) {
    const Model model = load(name);
    const Model twice = merge(std::vector{model, model});
    EXPECT_EQ(twice.info().rows, 32);
    EXPECT_LT(predict_paper(twice, x).deviation[0], predict_paper(model, x).deviation[0]);
  }
}

/// These two have every kind of node, effects, a sigma for each target and the logistic likelihood.
TEST(PinnedMixedLayers, PredictAsTheyDid) {
  HostMatrix x(3, 2);
  x.values = {0.4, 0.7, 5, 0.2, std::nan(""), -1};
  const std::filesystem::path folder = GPRELM_MODELS;
  const Prediction p = predict(Model::load(folder / "v2-mixed.gprelm"), x);
  EXPECT_LE(largest_relative_difference(p.mean, Values{1.8181873255759786, 1.755536363470875,
                                                       0.29830542185975284, 1.7962260019379324}),
            1e-8);
  EXPECT_LE(largest_relative_difference(p.lower, Values{0.2985635339926065, -77.5859950010965,
                                                        -1.2257265568163667, -77.53369912153413}),
            1e-8);
  EXPECT_LE(largest_difference(Model::load(folder / "v2-logistic.gprelm").predict(x.table()),
                               Values{0.9392453846979631, 0.060754615302036775, 0.5232150924376581,
                                      0.47678490756234193}),
            1e-8);
}

/// An exact process beside ridge nodes, and `rbf` with centres.
TEST(PinnedKernelGroups, PredictAsTheyDid) {
  HostMatrix x(2, 2);
  x.values = {0.4, 0.7, 1.3, -0.2};
  const auto check = [&](const char* name, const Values& mean, const Values& lower,
                         const Values& deviation) {
    Values got(6);
    const std::span all(got);
    Model::load(std::filesystem::path(GPRELM_MODELS) / name)
        .predict(
            x.table(),
            {.mean = all.first(2), .lower = all.subspan(2, 2), .function_deviation = all.last(2)});
    EXPECT_LE(largest_difference(all.first(2), mean), 1e-8) << name;
    EXPECT_LE(largest_difference(all.subspan(2, 2), lower), 1e-8) << name;
    EXPECT_LE(largest_difference(all.last(2), deviation), 1e-8) << name;
  };
  check("v2-process.gprelm", {0.517806717442, 0.732162339238}, {0.401305647402, 0.310087215554},
        {0.0393576426823, 0.179345660021});
  check("v2-centres.gprelm", {0.621190045407, 0.201225077581}, {0.233188441274, -0.376340039573},
        {0.127667370385, 0.335437185877});
}

/// An export with packed forests and a transform, and a model with groups and times that has just
/// forgotten and taken one row.
TEST(PinnedRealTables, PredictAsTheyDid) {
  HostMatrix x(2, 2);
  x.values = {0.4, 0.7, 0.8, 0.9};
  const auto check = [&](const char* name, const Values& mean, const Values& upper,
                         const Values& contributions) {
    Model model = Model::load(std::filesystem::path(GPRELM_MODELS) / name);
    EXPECT_LE(largest_difference(predict(model, x).mean, mean), 1e-8) << name;
    EXPECT_LE(largest_difference(predict(model, x).upper, upper), 1e-7) << name;
    Values parts(3);
    model.contributions(x.table().slice(0, 1), parts);
    EXPECT_LE(largest_difference(parts, contributions), 1e-8) << name;
    return model;
  };
  check("v2-export.gprelm", {1.037170048247, 7.542962257116}, {1.608253017515, 11.899567834719},
        {-2.83029234567, 0.630224795262, 3.237237598655});
  const Model stream =
      check("v2-stream.gprelm", {2.02824344118, 6.597087510382}, {23.460255088751, 67.19524212258},
            {-1.529649762001, 0.705935211964, 2.851957991217});
  const Info twice = merge(std::vector{stream, stream}).info();
  EXPECT_EQ(twice.rows, 218);
  EXPECT_EQ(twice.held_out_by, "groups and times");
}

/// Release 0.1 wrote tests/models/v1-updates from a made-up table with a long tail, gaps and a
/// category. For each case it saved a first model, and a part fitted like that one to more rows.
/// results.json has those rows, and what 0.1 reported of both models, their merge and the update.
class UpdatesOfRelease01 : public testing::TestWithParam<std::string> {
 protected:
  static Values numbers(const nlohmann::json& list) {
    Values values;
    for (const auto& value : list) values.push_back(value.is_null() ? NAN : value.get<double>());
    return values;
  }

  [[nodiscard]] Model saved(const std::string& which) const {
    return Model::load(folder / (GetParam() + "-" + which + ".gprelm"));
  }

  [[nodiscard]] Table more_rows() const {
    const nlohmann::json& more = pinned.at("more");
    Table table{{4, 90}, {1, 90}};
    table.x.values = numbers(more.at("x"));
    table.y.values = numbers(more.at(GetParam() == "classes" ? "classes" : "y"));
    if (results.at("weighted")) table.weights = numbers(more.at("weights"));
    return table;
  }

  /// The tolerance allows for another BLAS kernel, at condition numbers up to about 1e8.
  void expect_as_pinned(const Model& model, const std::string& step) const {
    const nlohmann::json& expected = results.at(step);
    const auto expect_near = [&](const char* name, const Values& got) {
      const nlohmann::json& value = expected.at(name);
      EXPECT_LE(largest_difference(got, value.is_array() ? numbers(value) : Values{value}), 1e-6)
          << name << " of the " << step;
    };
    const Info& info = model.info();
    EXPECT_EQ(info.rows, expected.at("rows"));
    EXPECT_EQ(info.calibration_rows, expected.at("calibration_rows"));
    expect_near("sigma", {info.sigma});
    expect_near("log_marginal_likelihood", {info.log_marginal_likelihood});
    expect_near("estimated_error", info.estimated_error);
    expect_near("importance", info.importance);

    const Values probe = numbers(pinned.at("probe"));
    const View x = View::row_major(probe.data(), 6, 4);
    const auto expect_output = [&](const char* name, std::span<double> Outputs::*field) {
      if (!expected.contains(name)) return;
      Values values(static_cast<std::size_t>(x.rows * info.outputs));
      Outputs outputs;
      outputs.*field = values;
      model.predict(x, outputs);
      expect_near(name, values);
    };
    expect_output("mean", &Outputs::mean);
    expect_output("lower", &Outputs::lower);
    expect_output("upper", &Outputs::upper);
    expect_output("probability", &Outputs::probability);
    expect_output("function_deviation", &Outputs::function_deviation);
  }

  std::filesystem::path folder = std::filesystem::path(GPRELM_MODELS) / "v1-updates";
  nlohmann::json pinned = nlohmann::json::parse(std::ifstream(folder / "results.json"));
  const nlohmann::json& results = pinned.at("cases").at(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, UpdatesOfRelease01,
                         testing::Values("grown", "classes", "random", "elm", "dual"),
                         [](const auto& each) { return each.param; });

TEST_P(UpdatesOfRelease01, ItsModelsPredictTheSameAlsoOnceSavedAgain) {
  for (const char* which : {"first", "part"}) {
    expect_as_pinned(saved(which), which);
    expect_as_pinned(Model::from_bytes(saved(which).to_bytes()), which);
  }
}

TEST_P(UpdatesOfRelease01, AnUpdateAndAMergeGiveWhatItDid) {
  expect_as_pinned(update(saved("first"), more_rows().rows()), "update");
  expect_as_pinned(merge(std::vector{saved("first"), saved("part")}), "merge");
}

TEST_P(UpdatesOfRelease01, ItsModelsMergeWithThoseSavedToday) {
  const Model part = Model::from_bytes(fit_like(saved("first"), more_rows().rows()).to_bytes());
  expect_as_pinned(part, "part");
  expect_as_pinned(merge(std::vector{saved("first"), part}), "merge");
  const Model first = Model::from_bytes(saved("first").to_bytes());
  expect_as_pinned(merge(std::vector{first, saved("part")}), "merge");
}

}  // namespace
}  // namespace gprelm::test
