// What released versions saved, and what they made of it. The files in tests/models and the values
// here must never change.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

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
