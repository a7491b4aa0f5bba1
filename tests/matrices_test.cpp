// The hidden layer and the kernel matrix, against plain loops.

#include <cmath>

#include "support/backends.hpp"
#include "support/process.hpp"

namespace gprelm::test {
namespace {

/// Eq. 29.
Wide correlation_covariance(Vector u, Vector v) {
  for (Vector* row : {&u, &v}) {
    const Wide mean = dot(*row, Vector(row->size(), 1)) / static_cast<Wide>(row->size());
    for (Wide& value : *row) value -= mean;
  }
  return (dot(u, v) / std::sqrt(dot(u, u) * dot(v, v)) + 1) / 2;
}

Values flattened(const Vectors& rows) {
  Values values;
  for (const Vector& row : rows) values.insert(values.end(), row.begin(), row.end());
  return values;
}

Values pairwise(const Covariance& covariance, const Vectors& left, const Vectors& right) {
  Values values;
  for (const Vector& u : left) {
    for (const Vector& v : right) values.push_back(static_cast<double>(covariance(u, v)));
  }
  return values;
}

class Matrices : public EveryBackend {
 protected:
  struct Case {
    Model model;
    Covariance covariance;
    std::vector<Vectors> layers;

    [[nodiscard]] Vectors hidden(const HostMatrix& x) const {
      Vectors rows = columns_of(x);
      for (const Vectors& nodes : layers) rows = sigmoid_layer(rows, nodes);
      return rows;
    }
  };

  /// On `layer`, with nothing scaled.
  [[nodiscard]] Case on_own_layer(FitOptions options, Covariance covariance) const {
    options.layer_weights = View::col_major(layer.values.data(), layer.rows, layer.cols);
    options.normalize = false;
    options.scale = Scale::none;
    options.compute = {.device = "cpu"};
    return {fit(table.rows(), options), std::move(covariance), {columns_of(layer)}};
  }

  [[nodiscard]] std::vector<Case> each_method() const {
    return {
        on_own_layer({.sigma = 0.1}, correlation_covariance),
        on_own_layer({.method = Method::rbf, .sigma = 0.1, .lambda2 = 0.5}, rbf_covariance(0.5)),
        on_own_layer({.method = Method::polynomial, .sigma = 0.3, .degree = 3},
                     polynomial_covariance(3)),
        on_own_layer({.method = Method::elm, .sigma = 0.1}, dot)};
  }

  /// What `write` leaves in an array of `size` values on `device`.
  Values written(int device, Index size, const std::function<void(std::span<double>)>& write) {
    if (device == host) {
      Values values(size, std::nan(""));
      write(values);
      return values;
    }
    const detail::Array array = detail::make_array(backend(), size, 1);
    backend().shift(std::nan(""), 0, array);
    backend().synchronize();
    write({array.data, static_cast<std::size_t>(size)});
    return detail::download(backend(), array).values;
  }

  Values hidden_layer(const Model& model, const View& x, int device, Index memory = 0) {
    return written(device, x.rows * model.info().hidden, [&](std::span<double> out) {
      model.hidden_layer(x, out, device, {compute().device, 2, memory});
    });
  }

  Values kernel_matrix(const Model& model, const View& x, const View& y, int device,
                       Index memory = 0) {
    return written(device, x.rows * y.rows, [&](std::span<double> out) {
      model.kernel_matrix(x, y, out, device, {compute().device, 2, memory});
    });
  }

  Table table{uniform(3, 40, 1), uniform(1, 40, 2)};
  HostMatrix layer = uniform(4, 11, 5, -3, 3);
  HostMatrix points = uniform(3, 19, 6);
};
ON_EVERY_BACKEND(Matrices);

TEST_P(Matrices, EqualPlainLoopsWhereverRowsAndResultsLie) {
  const auto copy = detail::upload<double>(backend(), points.values);
  const View resident = View::row_major(copy.get(), points.cols, points.rows, backend().device());
  for (const Case& each : each_method()) {
    SCOPED_TRACE(each.model.info().method);
    const Vectors h = each.hidden(points);
    const Values square = pairwise(each.covariance, h, h);
    const Values oblong = pairwise(each.covariance, h, each.hidden(table.x));
    for (const View& x : {points.table(), resident}) {
      for (const int device : {host, backend().device()}) {
        EXPECT_LE(largest_difference(hidden_layer(each.model, x, device), flattened(h)), 1e-14);
        EXPECT_LE(largest_relative_difference(kernel_matrix(each.model, x, x, device), square),
                  1e-12);
        EXPECT_LE(largest_relative_difference(kernel_matrix(each.model, x, table.x.table(), device),
                                              oblong),
                  1e-12);
      }
    }
  }
}

TEST_P(Matrices, OfMultilayerAreThoseOfItsLastLayer) {
  const FitOptions options{.method = Method::multilayer,
                           .sigma = 0.1,
                           .scale = Scale::none,
                           .compute = {.device = "cpu"},
                           .layers = {5, 7}};
  const Case stacked{fit(table.rows(), options), dot,
                     autoencoder_layers(columns_of(table.x), options.layers, 0)};
  const Vectors h = stacked.hidden(points);
  const View x = points.table();
  // The autoencoders' weights come from solves whose ridge is 2^-20 for each row.
  EXPECT_LE(largest_difference(hidden_layer(stacked.model, x, host), flattened(h)), 1e-7);
  EXPECT_LE(largest_difference(kernel_matrix(stacked.model, x, x, host), pairwise(dot, h, h)),
            1e-6);
}

TEST_P(Matrices, WithSigmaGiveTheModelsMean) {
  std::vector<Model> models;
  for (const Case& each : each_method()) models.push_back(each.model);
  models.push_back(
      fit(table.rows(), {.hidden = 9, .scale = Scale::none, .precision = Precision::float64}));
  // The reference solves with any covariance, so here a "row" is just its number.
  Vectors numbers;
  for (Index row = 0; row < table.size() + points.cols; ++row)
    numbers.push_back({static_cast<Wide>(row)});
  HostMatrix all = table.x;
  all.values.insert(all.values.end(), points.values.begin(), points.values.end());
  all.cols += points.cols;
  for (const Model& model : models) {
    const Values matrix = kernel_matrix(model, all.table(), all.table(), host);
    const Covariance entry = [&](const Vector& u, const Vector& v) {
      return matrix[static_cast<Index>(u[0]) * all.cols + static_cast<Index>(v[0])];
    };
    const Process process(entry, {numbers.begin(), numbers.begin() + table.size()}, table,
                          model.info().sigma);
    EXPECT_LE(
        largest_difference(process.predict({numbers.begin() + table.size(), numbers.end()}).mean,
                           model.predict(points.table())),
        1e-8)
        << model.info().method << " " << model.info().layer;
  }
}

TEST_P(Matrices, OfOneTableAreExactlySymmetric) {
  const HostMatrix x = uniform(3, 70, 7);
  for (const Case& each : each_method()) {
    const Values matrix = kernel_matrix(each.model, x.table(), x.table(), backend().device());
    Values mirrored;
    for (Index at = 0; at < 70 * Index{70}; ++at)
      mirrored.push_back(matrix[at % 70 * 70 + at / 70]);
    EXPECT_EQ(matrix, mirrored) << each.model.info().method;
    if (each.model.info().method == "rbf") {
      EXPECT_EQ(matrix[71], 1);
    }
  }
}

TEST_P(Matrices, ComeInPartsWhereMemoryIsShort) {
  const HostMatrix x = uniform(3, 150, 8);
  constexpr Index memory = 60'000;  // A third of the matrix.
  for (const Case& each : each_method()) {
    const Vectors h = each.hidden(x);
    EXPECT_LE(
        largest_difference(hidden_layer(each.model, x.table(), host, memory / 8), flattened(h)),
        1e-14);
    EXPECT_LE(
        largest_relative_difference(kernel_matrix(each.model, x.table(), x.table(), host, memory),
                                    pairwise(each.covariance, h, h)),
        1e-12);
  }
}

TEST_P(Matrices, BadRequestsAreRefused) {
  const Model model = each_method().front().model;
  const View x = points.table();
  const View y = table.x.table();
  Values room(std::size_t{19} * 40);
  const std::span<double> for_hidden = std::span(room).first(std::size_t{19} * 11);
  model.hidden_layer(x.slice(0, 0), {}, host, compute());
  model.kernel_matrix(x, y.slice(0, 0), {}, host, compute());
  expect_error(Error::Code::data, "room for 760 values, not 19 x 11",
               [&] { model.hidden_layer(x, room); });
  expect_error(Error::Code::data, "room for 760 values, not 19 x 19",
               [&] { model.kernel_matrix(x, x, room); });
  expect_error(Error::Code::data, "y has 1 columns, not 3",
               [&] { model.kernel_matrix(x, table.y.table(), room); });
  expect_error(Error::Code::memory, "the hidden layer of 40 rows", [&] {
    model.kernel_matrix(x, y, room, host, {compute().device, 1, 1000});
  });
  if (backend().device() != host) {
    expect_error(Error::Code::data, "the result should be on cuda:0",
                 [&] { model.hidden_layer(x, for_hidden, 0); });
    expect_error(Error::Code::data, "the result should be on cuda:0",
                 [&] { model.kernel_matrix(x, y, room, 0); });
  }
  table.x(1, 4) = std::nan("");
  expect_error(Error::Code::data, "in y, row 5 has NaN", [&] { model.kernel_matrix(x, y, room); });
  expect_error(Error::Code::data, "in x, row 5 has NaN", [&] { model.kernel_matrix(y, x, room); });
  expect_error(Error::Code::data, "row 5 has NaN",
               [&] { model.hidden_layer(y.slice(0, 19), for_hidden); });
}

}  // namespace
}  // namespace gprelm::test
