// Predictions that a back end finishes itself, into the caller's arrays on the host or on the GPU.

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cpu.hpp"
#include "backend/outputs.hpp"
#include "cuda_double/controls.hpp"
#include "gprelm/gprelm.h"
#include "support/backends.hpp"
#include "support/process.hpp"

namespace gprelm::test {
namespace {

/// Arrays for outputs, on one device.
class Shelf {
 public:
  explicit Shelf(detail::Backend& home) : home_(home) {}

  /// Every byte starts as 0xff, so that a double is NaN.
  template <class T>
  std::span<T> add(Index count) {
    const std::vector<std::uint8_t> bytes(count * sizeof(T), 0xff);
    memory_.push_back(home_.allocate(std::ssize(bytes)));
    home_.upload(bytes.data(), memory_.back().get(), std::ssize(bytes));
    return {static_cast<T*>(memory_.back().get()), static_cast<std::size_t>(count)};
  }

  template <class T>
  Values read(std::span<T> array) const {
    std::vector<T> values(array.size());
    home_.download(array.data(), values.data(), static_cast<Index>(array.size_bytes()));
    return {values.begin(), values.end()};
  }

  View hold(const HostMatrix& x) {
    const std::span<double> array = add<double>(std::ssize(x.values));
    home_.upload(x.values.data(), array.data(), static_cast<Index>(array.size_bytes()));
    return View::row_major(array.data(), x.cols, x.rows, home_.device());
  }

  [[nodiscard]] int device() const { return home_.device(); }

 private:
  detail::Backend& home_;
  std::vector<std::shared_ptr<void>> memory_;
};

struct Answer {
  std::vector<Values> arrays;
  std::vector<std::string> warnings;
};

/// Every output that applies to the model, written to `shelf` and read back.
Answer ask_for_all(const Model& model, const View& x, Shelf& shelf, const Compute& compute,
                   bool covariance) {
  const bool classes = model.schema().classifies();
  const Index size = x.rows * model.info().outputs;
  const Outputs out{.mean = shelf.add<double>(size),
                    .deviation = shelf.add<double>(size),
                    .lower = shelf.add<double>(size),
                    .upper = shelf.add<double>(size),
                    .label = shelf.add<Index>(classes ? x.rows : 0),
                    .probability = shelf.add<double>(classes ? size : 0),
                    .novel = shelf.add<std::uint8_t>(x.rows),
                    .function_deviation = shelf.add<double>(size),
                    .covariance = shelf.add<double>(covariance ? size * x.rows : 0),
                    .gradient = shelf.add<double>(size * x.cols),
                    .device = shelf.device()};
  const Interval interval = classes ? Interval::paper : Interval::calibrated;
  Answer answer{{}, model.predict(x, out, {.interval = interval, .compute = compute})};
  answer.arrays = {shelf.read(out.label), shelf.read(out.novel)};
  for (const auto array : {out.mean, out.deviation, out.lower, out.upper, out.probability,
                           out.function_deviation, out.covariance, out.gradient}) {
    answer.arrays.push_back(shelf.read(array));
  }
  return answer;
}

class DeviceOutputs : public EveryBackend {
 protected:
  /// Wherever the rows and the results lie, the back end gives what one CPU thread does.
  void expect_as_on_host(const Model& model, const HostMatrix& x, bool covariance,
                         Index memory = 0) {
    Shelf on_host(detail::cpu::serial());
    Shelf on_device(backend());
    const Answer expected =
        ask_for_all(model, x.table(), on_host, {.device = "cpu", .threads = 1}, covariance);
    Compute limited = compute();
    limited.memory = memory;
    for (const View& rows : {x.table(), on_device.hold(x)}) {
      for (Shelf* shelf : {&on_host, &on_device}) {
        const Answer got = ask_for_all(model, rows, *shelf, limited, covariance);
        EXPECT_EQ(got.warnings, expected.warnings);
        for (std::size_t at = 0; at < got.arrays.size(); ++at) {
          EXPECT_LE(largest_difference(got.arrays[at], expected.arrays[at]), 1e-7)
              << model.info().method << ", array " << at << ", rows on " << rows.device
              << ", results on " << shelf->device();
        }
      }
    }
  }

  static Table two_targets() {
    Table table{uniform(3, 200, 1), uniform(2, 200, 2)};
    for (Index row = 0; row < 200; ++row) {
      table.y(0, row) = std::sin(4 * table.x(0, row)) + table.x(1, row) * table.y(0, row);
    }
    return table;
  }

  const Compute cpu_only{.device = "cpu"};
  const Model small = fit(two_targets().rows(), random_layer(6, 0.1, cpu_only));
};
ON_EVERY_BACKEND(DeviceOutputs);

TEST_P(DeviceOutputs, EveryOutputOfEveryMethod) {
  FitOptions dual = random_layer(12, 0.1);
  dual.solver = Solver::dual;
  const Table table = two_targets();
  for (FitOptions options :
       {random_layer(12, 0.1), dual, FitOptions{.hidden = 12},
        FitOptions{.method = Method::rbf, .hidden = 8, .sigma = 0.1, .lambda2 = 0.25},
        FitOptions{.method = Method::polynomial, .hidden = 8, .sigma = 1, .degree = 2},
        FitOptions{.method = Method::multilayer, .sigma = 0.1, .layers = {5, 9}}}) {
    options.compute = cpu_only;
    expect_as_on_host(fit(table.rows(), options), uniform(3, 9, 3, -0.4, 1.4), true);
  }
  expect_as_on_host(small, uniform(3, 1, 3), true);
  expect_as_on_host(small, uniform(3, 1, 3), false);
}

TEST_P(DeviceOutputs, ClassesCategoriesAndMissingValues) {
  Table table = sectors(200);
  HostMatrix x = uniform(table.x.rows, 40, 4, -0.5, 1.5);
  for (HostMatrix* rows : {&table.x, &x}) {
    for (Index row = 0; row < rows->cols; ++row) {
      (*rows)(1, row) = (*rows)(1, row) > 0.5 ? 1 : 0;
      if (row % 7 == 0) (*rows)(0, row) = std::nan("");
    }
  }
  x(1, 3) = -1;
  FitOptions options{.schema = class_schema(), .hidden = 10, .impute = true, .compute = cpu_only};
  options.schema.inputs.resize(x.rows);
  options.schema.inputs[1].categories = {"low", "high"};
  expect_as_on_host(fit(table.rows(), options), x, true);
}

TEST_P(DeviceOutputs, RaggedBlocksAndParts) {
  const HostMatrix x = uniform(3, 1111, 5, -0.4, 1.4);
  expect_as_on_host(small, x, false);
  // This leaves room for a few parts of several blocks each, with a short one at the end.
  expect_as_on_host(small, x, false, 30'000);
}

TEST_P(DeviceOutputs, NovelRowsAreCountedOverAllTheParts) {
  Shelf shelf(backend());
  HostMatrix x(3, 1000, 0.5);
  Compute limited = compute();
  limited.memory = 8000;
  const Outputs out{.novel = shelf.add<std::uint8_t>(1000), .device = shelf.device()};
  for (Index row = 0; row < 1000; row += 10) x(2, row) = 9;
  EXPECT_EQ(small.predict(x.table(), out, {.compute = limited}).size(), 0);
  x(0, 999) = -9;  // Now they are more than a tenth.
  EXPECT_EQ(small.predict(x.table(), out, {.compute = limited}).size(), 1);
  EXPECT_EQ(std::ranges::count(shelf.read(out.novel), 1), 101);
}

TEST_P(DeviceOutputs, TheNoiseHeadIsACorrelationLayerOnTheFirstNodes) {
  constexpr Index nodes = 50;
  constexpr Index noise_nodes = 37;
  HostMatrix activations = uniform(nodes + 1, 4, 6, -3, 3);
  // The noise model's nodes agree on the last row, which leaves it only its constant.
  for (Index node = 0; node < noise_nodes; ++node) activations(node, 3) = 0.3;
  // On these they are tiny beside the other nodes, and centring leaves few digits of them, or none.
  for (Index node = 0; node < noise_nodes; ++node) {
    activations(node, 1) -= 25;
    activations(node, 2) -= 100;
  }
  HostMatrix identity(nodes, nodes + 1);
  for (Index node = 0; node < nodes; ++node) identity(node, node) = 1;
  const HostMatrix no_bias(nodes, 1);
  const HostMatrix constants = uniform(1, 2, 7);
  HostMatrix coefficients = uniform(noise_nodes, 2, 8);
  for (Index output = 0; output < 2; ++output) {
    coefficients(0, output) -=
        static_cast<double>(dot(columns_of(coefficients)[output], Vector(noise_nodes, 1)));
  }

  Values expected;
  for (Index row = 0; row < 4; ++row) {
    Vector z;
    for (Index node = 0; node < noise_nodes; ++node) {
      z.push_back(1 / (1 + std::exp(-Wide{activations(node, row)})));
    }
    const Wide mean = dot(z, Vector(noise_nodes, 1)) / noise_nodes;
    for (Wide& value : z) value -= mean;
    for (Index output = 0; output < 2; ++output) {
      const Wide varying =
          row == 3 ? 0 : dot(z, columns_of(coefficients)[output]) / std::sqrt(dot(z, z));
      expected.push_back(static_cast<double>((varying + constants(0, output)) / std::sqrt(2.0L)));
    }
  }

  for (const bool centred : {true, false}) {
    using namespace detail;
    const Array phi = clone(backend(), borrow(backend(), activations.view()));
    const Array centring = centred ? make_array(backend(), 2, 4) : Array{};
    const ConstArray bias = borrow(backend(), no_bias.view());
    if (centred) {
      backend().correlation_features(borrow(backend(), identity.view()),
                                     borrow(backend(), activations.view()).row_range(0, nodes), {},
                                     phi, centring);
    } else {
      backend().sigmoid(bias, phi.row_range(0, nodes));
    }
    const Array values = make_array(backend(), 2, 4);
    const Array whole_noise_model = make_array(backend(), noise_nodes + 1, 2);
    const Matrix resident = whole_noise_model.row_range(0, noise_nodes);
    copy(backend(), borrow(backend(), coefficients.view()), resident);
    copy(backend(), borrow(backend(), constants.view()),
         whole_noise_model.row_range(noise_nodes, 1));
    const ConstArray layer = borrow(backend(), identity.view());
    const ConstArray inputs = borrow(backend(), activations.view());
    const ConstMatrix features = phi.row_range(0, noise_nodes);
    backend().gemm(1, Op::transposed, resident, Op::plain, features, 0, values);
    backend().noise_model(
        {features, centring, whole_noise_model, values, layer, inputs.row_range(0, nodes)});
    EXPECT_LE(largest_difference(download(backend(), values).values, expected), 1e-12) << centred;
  }
}

TEST_P(DeviceOutputs, AnArrayThatIsElsewhereIsRefusedBeforeAnyIsWritten) {
  if (backend().device() == host) GTEST_SKIP() << "only a GPU has memory of its own";
  Shelf shelf(backend());
  const HostMatrix x = uniform(3, 4, 3);
  const std::span<double> mean = shelf.add<double>(8);
  Values on_host(32);
  const auto ask = [&](const Outputs& out, const Compute& compute = {}) {
    return [=, this] { small.predict(x.table(), out, {.compute = compute}); };
  };
  expect_error(Error::Code::data, "outputs.upper should be on cuda:0, but its start is not",
               ask({.mean = mean, .upper = std::span(on_host).first(8), .device = 0}));
  expect_error(Error::Code::data, "outputs.covariance should be on cuda:0",
               ask({.mean = mean, .covariance = on_host, .device = 0}));
  auto* const askew = reinterpret_cast<double*>(shelf.add<std::uint8_t>(72).data() + 4);
  expect_error(Error::Code::data, "outputs.lower is not aligned",
               ask({.mean = mean, .lower = {askew, 8}, .device = 0}));
  expect_error(Error::Code::option, "results are to be on cuda:0, but device is cpu",
               ask({.mean = mean, .device = 0}, cpu_only));
  expect_error(Error::Code::option, "results are to be on cuda:99, but the rows are on cuda:0",
               [&] { small.predict(shelf.hold(x), {.mean = mean, .device = 99}); });
  expect_error(Error::Code::device, "cuda:99", ask({.mean = mean, .device = 99}));
  expect_error(Error::Code::data, "device -2", ask({.mean = mean, .device = -2}));
  EXPECT_TRUE(std::ranges::all_of(shelf.read(mean), [](double v) { return std::isnan(v); }));
}

TEST_P(DeviceOutputs, MoreRowsCostNoMoreWaitsAndTravelOnce) {
  if (backend().device() == host || !on_double()) GTEST_SKIP() << "only the test double counts";
  const auto counts = [&](Index rows, bool resident, Index memory) {
    Shelf shelf(backend());
    const HostMatrix x = uniform(3, rows, 3);
    const View view = resident ? shelf.hold(x) : x.table();
    const Outputs out{.upper = shelf.add<double>(2 * rows),
                      .novel = shelf.add<std::uint8_t>(rows),
                      .gradient = shelf.add<double>(6 * rows),
                      .device = 0};
    const auto ask = [&] { small.predict(view, out, {.compute = {.memory = memory}}); };
    ask();  // The first call may set up what later ones keep.
    return cuda_double::counts_of(ask);
  };
  // A block on the double has 512 rows.
  const cuda_double::Counts few = counts(600, true, 0);
  const cuda_double::Counts many = counts(1700, true, 0);
  EXPECT_GT(many.launches, few.launches);
  EXPECT_EQ(many.waits, few.waits);
  EXPECT_EQ(many.allocations, few.allocations);

  // Here a part has about 50 rows. Sending the model with each would add over a fifth.
  const long added =
      counts(900, false, 12'000).uploaded_bytes - counts(450, false, 12'000).uploaded_bytes;
  EXPECT_NEAR(static_cast<double>(added) / (sizeof(double) * 450 * 3), 1, 0.1);
}

TEST_P(DeviceOutputs, InCWithLabelsAndFlagsAsDoubles) {
  const Scratch folder;
  const std::filesystem::path path = folder.path / "model.gprelm";
  FitOptions fit_options = random_layer(7, 0.1, cpu_only);
  fit_options.schema = class_schema();
  const Table table = sectors(150);
  const Model model = fit(table.rows(), fit_options);
  model.save(path);
  const HostMatrix x = uniform(table.x.rows, 30, 9, -2, 2);
  std::vector<Index> label(30);
  std::vector<std::uint8_t> novel(30);
  Values hidden(210);
  Values kernel(900);
  model.predict(x.table(), {.label = label, .novel = novel}, {.compute = cpu_only});
  model.hidden_layer(x.table(), hidden);
  model.kernel_matrix(x.table(), x.table(), kernel);

  gprelm_model* handle = nullptr;
  gprelm_options* options = nullptr;
  ASSERT_EQ(gprelm_model_load(path.c_str(), &handle), GPRELM_OK);
  ASSERT_EQ(gprelm_options_create(&options), GPRELM_OK);
  EXPECT_EQ(gprelm_options_set(options, "output_device", GetParam()), GPRELM_OK);
  Shelf shelf(backend());
  const std::array arrays{shelf.add<double>(30), shelf.add<double>(30), shelf.add<double>(210),
                          shelf.add<double>(900)};
  const std::array outputs{gprelm_output{GPRELM_LABEL, arrays[0].data(), 30},
                           gprelm_output{GPRELM_NOVEL, arrays[1].data(), 30}};
  const gprelm_view view{x.values.data(), x.cols, x.rows, 0, 0, GPRELM_FLOAT64, GPRELM_HOST};
  EXPECT_EQ(gprelm_predict(handle, &view, options, outputs.data(), 2), GPRELM_OK);
  EXPECT_EQ(gprelm_hidden_layer(handle, &view, options, arrays[2].data(), 210), GPRELM_OK);
  EXPECT_EQ(gprelm_kernel_matrix(handle, &view, nullptr, options, arrays[3].data(), 900),
            GPRELM_OK);
  gprelm_options_free(options);
  gprelm_model_free(handle);
  EXPECT_EQ(shelf.read(arrays[0]), Values(label.begin(), label.end()));
  EXPECT_EQ(shelf.read(arrays[1]), Values(novel.begin(), novel.end()));
  EXPECT_LE(largest_difference(shelf.read(arrays[2]), hidden), 1e-14);
  EXPECT_LE(largest_difference(shelf.read(arrays[3]), kernel), 1e-12);
}

}  // namespace
}  // namespace gprelm::test
