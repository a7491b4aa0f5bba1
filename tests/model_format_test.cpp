// What the model reader makes of files that this library would not write: damaged ones, and those
// that use parts of the format which no fit fills in yet.

#include <cmath>

#include "support/backends.hpp"
#include "support/edited_file.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;
using nlohmann::json;

std::string pinned_bytes(const std::string& name) {
  return contents(std::filesystem::path(GPRELM_MODELS) / (name + ".gprelm"));
}

void expect_unreadable(const EditedFile& file, const std::string& words) {
  expect_error(Code::file, words, [&] { static_cast<void>(file.load()); });
}

HostMatrix columns_of(const HostMatrix& matrix, Index first, Index count) {
  HostMatrix part(matrix.rows, count);
  std::copy_n(matrix.values.begin() + first * matrix.rows, part.values.size(), part.values.begin());
  return part;
}

TEST(Damage, AnyChangeOfBytesIsRefused) {
  const std::string whole = fit(friedman(6).rows(), random_layer(3, 0.1)).to_bytes();
  const auto refuses = [&](const std::string& bytes, const std::string& words) {
    expect_error(Code::file, words, [&] { Model::from_bytes(bytes); });
  };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    refuses(flipped, "cannot load");
  }
  refuses(whole.substr(0, whole.size() / 2), "cut short");
  refuses(whole.substr(0, whole.size() - 1), "cut short");
  refuses(whole + "x", "checksum");
  refuses("a,b,target\n1,2,3\n", "not a gprelm model");
}

/// Each of these files has a right checksum, whatever a test does to it.
class SignedDamage : public testing::TestWithParam<std::string> {
 protected:
  /// Changes each tensor in turn, unless `change` returns false.
  void expect_each_refused(const std::function<bool(EditedFile&, const std::string&)>& change) {
    EXPECT_EQ(sound.load().to_bytes(), Model::from_bytes(pinned_bytes(GetParam())).to_bytes());
    for (const auto& [name, tensor] : sound.tensors) {
      SCOPED_TRACE(name);
      EditedFile file = sound;
      if (change(file, name)) expect_unreadable(file, "cannot load");
    }
  }

  /// A list that may have any length, or be absent.
  static bool is_free(const std::string& name) { return name.ends_with("shaping_keys"); }

  const EditedFile sound{pinned_bytes(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, SignedDamage,
                         testing::Values("v1-classes", "v1-dual", "v1-fast", "v1-grown",
                                         "v1-multilayer", "v1-rbf", "v2-classes", "v2-dual",
                                         "v2-fast", "v2-grown", "v2-multilayer", "v2-rbf"),
                         [](const auto& each) { return std::string(each.param).erase(2, 1); });

TEST_P(SignedDamage, AMissingTensorIsRefused) {
  expect_each_refused([](EditedFile& file, const std::string& name) {
    return !is_free(name) && file.tensors.erase(name) == 1;
  });
}

TEST_P(SignedDamage, ATensorOfAnotherShapeIsRefused) {
  expect_each_refused([](EditedFile& file, const std::string& name) {
    HostMatrix& values = file.tensors.at(name).values;
    values = columns_of(values, 0, values.cols - 1);
    return !is_free(name);
  });
}

TEST_P(SignedDamage, AValueThatIsNotFiniteIsRefused) {
  expect_each_refused([](EditedFile& file, const std::string& name) {
    EditedFile::Tensor& tensor = file.tensors.at(name);
    tensor.type = "F64";
    tensor.values.values.back() = INFINITY;
    return true;
  });
}

TEST(Damage, PartsThatDisagreeAreNamed) {
  struct Case {
    const char* file;
    const char* key;
    json value;
    const char* part;
  };
  for (const Case& each : {
           Case{"v2-grown", "/schema/inputs", json::array(), "its schema"},
           Case{"v2-grown", "/layers/0/0/kind", "box", "its list of layers"},
           Case{"v2-grown", "/layers/0/0/settings/correlation", 2, "its group of ridge nodes"},
           Case{"v2-grown", "/likelihood", "logistic", "its likelihood"},
           Case{"v2-grown", "/posteriors", json::array(), "its list of posteriors"},
           Case{"v2-grown", "/posteriors/0/form", "kernel", "its kernel"},
           Case{"v2-grown", "/posteriors/0/noise", 0, "its sigma"},
           Case{"v2-grown", "/posteriors/0/misfit", {1, 2}, "its posterior"},
           Case{"v2-grown", "/calibration/mean_weight", -1, "its calibration"},
           Case{"v2-grown", "/fit/method", "rbf", "its method"},
           Case{"v2-grown", "/fit/rows", 1, "its count of rows"},
           Case{"v2-grown", "/fit/importance", json::array(), "its schema"},
           Case{"v2-grown", "/training/priority_limit", 0, "its training.kept.priorities"},
           Case{"v2-grown", "/training/target_squares", json::array(), "its Gram factor"},
           Case{"v2-grown", "/fit/seed", "text", "its header is damaged"},
           Case{"v2-dual", "/posteriors/0/sigma", 0, "its sigma"},
           Case{"v2-rbf", "/kernel/degree", 3, "its method"},
           Case{"v2-rbf", "/kernel/gain", 0, "its kernel"},
           Case{"v2-fast", "/rounding/bits", 40, "its rounding"},
       }) {
    SCOPED_TRACE(each.key);
    EditedFile file(pinned_bytes(each.file));
    file.description.at(json::json_pointer(each.key)) = each.value;
    expect_unreadable(file, each.part);
  }
  // Each of these would be used as an index or a count.
  for (const auto& [name, value] : std::map<std::string, double>{{"terms.column", 2},
                                                                 {"terms.kind", 6},
                                                                 {"training.kept.counts", 0},
                                                                 {"training.kept.x", 0.5}}) {
    EditedFile file(pinned_bytes("v2-grown"));
    file.tensors.at(name).values.values.back() = value;
    expect_unreadable(file, "its " + name);
  }
}

TEST(LaterFormats, AVersionOrAFeatureThatIsUnknownIsNamed) {
  const EditedFile sound(pinned_bytes("v2-grown"));
  EditedFile file = sound;
  file.version = "3";
  expect_unreadable(file, "format version 3");
  file = sound;
  file.description["required_features"].push_back("nodes.spiral");
  file.description["layers"] = "whatever that feature makes of it";
  expect_unreadable(file, R"(needs the feature "nodes.spiral")");
}

TEST(LaterFormats, AnUnknownPartThatIsNotRequiredIsIgnored) {
  EditedFile file(pinned_bytes("v2-grown"));
  const std::string before = file.load().to_bytes();
  file.description["drift"] = {{"days", 3}};
  file.description["fit"]["watts"] = 5;
  file.description["layers"][0][0]["settings"].update({{"age", 3}, {"author", "text"}});
  file.tensors["drift.sketch"] = {"F32", HostMatrix(3, 1)};
  EXPECT_EQ(file.load().to_bytes(), before);
}

TEST(LaterFormats, ATensorMayBeInFloat32) {
  const Table table = friedman(100);
  EditedFile file(fit(table.rows(), random_layer(20, 0.1)));
  const Values exact = predict_paper(file.load(), table.x).deviation;
  file.tensors.at("posterior.0.factor").type = "F32";
  const Values rounded = predict_paper(file.load(), table.x).deviation;
  EXPECT_NE(rounded, exact);
  EXPECT_LE(largest_relative_difference(rounded, exact), 1e-4);
}

TEST(LaterFormats, AModelWithoutItsTrainingStateOnlyPredicts) {
  const Table table = friedman(200);
  const Model whole = fit(table.rows(), {.hidden = 20});
  EditedFile file(whole);
  file.description.erase("training");
  file.description.erase("rounding");
  std::erase_if(file.tensors, [](const auto& each) { return each.first.starts_with("training."); });
  const Model lean = Model::from_bytes(file.load().to_bytes());
  EXPECT_EQ(predict(lean, table.x).upper, predict(whole, table.x).upper);
  EXPECT_EQ(score(lean, table.rows()).rmse, score(whole, table.rows()).rmse);
  expect_error(Code::data, "only predicts", [&] { update(lean, table.rows()); });
  expect_error(Code::data, "only predicts", [&] { fit_like(lean, table.rows()); });
  expect_error(Code::data, "only predicts", [&] { merge(std::vector{whole, lean}); });
  expect_error(Code::data, "only predicts", [&] { static_cast<void>(lean.rank()); });
}

class NodeGroups : public EveryBackend {};
ON_EVERY_BACKEND(NodeGroups);

TEST_P(NodeGroups, NodesSplitIntoTwoGroupsAreTheSameLayer) {
  const Table table = friedman(300);
  Table more = friedman(100, 2);
  more.weights = uniform(1, 100, 3, 0.5, 2).values;
  const Model one = fit(table.rows(), {.method = Method::elm, .hidden = 24, .sigma = 0.05});
  EditedFile file(one);
  const HostMatrix nodes = file.tensors.at("layer.0.0.nodes").values;
  file.description["layers"][0].push_back(file.description["layers"][0][0]);
  // The noise model may use only the first group's nodes.
  constexpr Index first = 17;
  file.tensors.at("calibration.noise_model").values = HostMatrix(first + 1, 1);
  file.tensors["layer.0.0.nodes"] = {"F64", columns_of(nodes, 0, first)};
  file.tensors["layer.0.1.nodes"] = {"F64", columns_of(nodes, first, 24 - first)};
  const Model two = Model::from_bytes(file.load().to_bytes());
  ASSERT_EQ(EditedFile(two).description["layers"][0].size(), 2U);

  const auto results = [&](const Model& model, Index rows) {
    const Table few = more.first(rows);
    Values all(static_cast<std::size_t>(rows) * (1 + 1 + 5 + 24));
    const std::span out(all);
    model.predict(few.x.table(),
                  {.mean = out.first(rows),
                   .function_deviation = out.subspan(rows, rows),
                   .gradient = out.subspan(2 * rows, 5 * rows)},
                  {.compute = compute()});
    model.hidden_layer(few.x.table(), out.last(24 * rows), host, compute());
    return all;
  };
  for (const Index rows : {1, 100}) {
    EXPECT_LE(largest_difference(results(two, rows), results(one, rows)), 1e-9);
  }
  EXPECT_LE(largest_difference(results(update(two, more.rows(), {compute()}), 100),
                               results(update(one, more.rows(), {compute()}), 100)),
            1e-7);
}

}  // namespace
}  // namespace gprelm::test
