// The paper's two matrices: the hidden layer's outputs, and the prior covariance.

#include <cfloat>
#include <cstddef>
#include <optional>
#include <tuple>

#include "backend/outputs.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"
#include "features/kernel_group.hpp"
#include "features/whole_rows.hpp"
#include "model/model.hpp"
#include "model/parts.hpp"
#include "posterior/kernel_basis.hpp"

namespace gprelm {
namespace detail {
namespace {

void check_matrix_size(std::span<double> out, Index rows, Index cols) {
  if (static_cast<double>(out.size()) != static_cast<double>(rows) * static_cast<double>(cols)) {
    fail(Code::data, "the result has room for {} values, not {} x {}", out.size(), rows, cols);
  }
}

bool same_view(const View& a, const View& b) {
  const auto fields = [](const View& view) {
    return std::tie(view.data, view.rows, view.cols, view.row_stride, view.col_stride, view.type,
                    view.device);
  };
  return fields(a) == fields(b);
}

/// The kernel in the paper's units, where the posterior's polynomial is divided by its largest
/// value. There is none where the covariance is just the features' product.
std::optional<Kernel> paper_kernel(const Predictor& model) {
  const std::optional<Kernel> kernel = model.method_kernel();
  if (!kernel || kernel->degree == 0) return kernel;
  return Kernel{.degree = kernel->degree, .gain = 1, .limit = DBL_MAX};
}

/// One triangle is half the work, and leaves the matrix exactly symmetric.
void symmetric_matrix(Backend& backend, const KernelBasis& basis,
                      const std::optional<Kernel>& kernel, Matrix out) {
  backend.syrk(Op::transposed, basis.rows, 0, out);
  if (kernel) {
    backend.kernel(*kernel, out, basis.squares, basis.squares, Part::lower, out);
    self_kernel(backend, *kernel, basis.squares, out.diagonal());
  }
  backend.write_outputs({MirrorStep{out, 1, out}});
}

/// The kernel between a block's rows and the basis.
void matrix_block(Block block, const KernelBasis& basis, const std::optional<Kernel>& kernel,
                  Matrix out) {
  if (kernel) return basis.kernel_values(block.lane, *kernel, basis.compare(block), out);
  block.lane.gemm(1, Op::transposed, basis.rows, Op::plain, block.phi, 0, out);
}

/// For a layer with a kernel group, whose features miss some of its covariance.
void fill_process_matrix(Job& job, const Network& network, const View& x, const View& y,
                         std::span<double> out, int device) {
  job.require_room(static_cast<double>(y.rows) * WholeRows::height(network),
                   fmt::format("the hidden layer of {} rows", y.rows), "ask for fewer at a time");
  const WholeRows others(job.backend(), network, y.rows);
  const Network features = network.for_new_rows();
  WholeTable source({.x = y});
  Pass(job, features, y.rows, {}).run(source, {}, [&](const Block& block) { others.add(block); });
  Parts parts(
      job, x,
      {.results_device = device,
       .result_values = y.rows,
       .row_flops = network.row_flops() + 2 * static_cast<double>(network.width() * y.rows)});
  const Matrix result = parts.place(out);
  parts.run(network, 0, [&](const FeatureMap& /*map*/, const Block& block) {
    others.prior_covariance(block, result.col_range(parts.column_of(block), block.count));
  });
}

void fill_kernel_matrix(Job& job, const Predictor& model, const View& x, const View& y,
                        std::span<double> out, int device) {
  Backend& backend = job.backend();
  const Network network = up_to_hidden_layer(model.network);
  if (kernel_group(network) != nullptr) return fill_process_matrix(job, network, x, y, out, device);
  job.require_room(static_cast<double>(y.rows) * static_cast<double>(network.width() + 2),
                   fmt::format("the hidden layer of {} rows", y.rows), "ask for fewer at a time");
  const std::optional<Kernel> kernel = paper_kernel(model);
  const KernelBasis basis(job, network, y, kernel && kernel->degree == 0);
  if (same_view(x, y) &&
      (backend.device() == device || job.has_room(2 * static_cast<double>(out.size())))) {
    return deliver_matrix(backend, device, out, x.rows,
                          [&](Matrix whole) { symmetric_matrix(backend, basis, kernel, whole); });
  }
  const double products = 2 * static_cast<double>(network.width() * y.rows);
  Parts parts(job, x,
              {.results_device = device,
               .result_values = y.rows,
               .row_flops = network.row_flops() + products});
  const Matrix result = parts.place(out);
  parts.run(network, kernel ? basis.compare_height() : 0,
            [&](const FeatureMap& /*map*/, const Block& block) {
              matrix_block(block, basis, kernel,
                           result.col_range(parts.column_of(block), block.count));
            });
}

}  // namespace
}  // namespace detail

std::vector<std::string> Model::hidden_layer(const View& given, std::span<double> out, int device,
                                             const Compute& compute,
                                             const ProgressCallback& progress) const {
  using namespace detail;
  const Call call(progress);
  const View x = given.with_strides();
  const Predictor& model = predictor_of(*this);
  check_shape(x, "x", info().inputs);
  check_matrix_size(out, x.rows, info().hidden);
  Job job(compute);
  model.check_inputs(job, x);
  compute_for_results(job, compute, device);
  check_results(job, device, out, "the result");
  if (out.empty()) return {};
  const Network network = up_to_hidden_layer(model.network).bare();
  const Workload workload{.float64_flops = static_cast<double>(x.rows) * model.network.row_flops(),
                          .host_bytes = bytes_of(x) + static_cast<double>(out.size_bytes())};
  job.run(workload, [&] {
    Parts parts(job, x,
                {.results_device = device,
                 .result_values = info().hidden,
                 .row_flops = model.network.row_flops()});
    const Matrix result = parts.place(out);
    parts.run(network, 0, [&](const FeatureMap& /*map*/, const Block& block) {
      copy(block.lane, block.phi, result.col_range(parts.column_of(block), block.count));
    });
  });
  return job.warnings();
}

std::vector<std::string> Model::kernel_matrix(const View& given_x, const View& given_y,
                                              std::span<double> out, int device,
                                              const Compute& compute,
                                              const ProgressCallback& progress) const {
  using namespace detail;
  const Call call(progress);
  const View x = given_x.with_strides();
  const View y = given_y.with_strides();
  const Predictor& model = predictor_of(*this);
  check_shape(x, "x", info().inputs);
  check_shape(y, "y", info().inputs);
  check_matrix_size(out, x.rows, y.rows);
  Job job(compute);
  const bool symmetric = same_view(x, y);
  if (x.device != host && y.device != host && x.device != y.device) {
    fail(Code::data, "x is on cuda:{} but y on cuda:{}; bring them to one GPU", x.device, y.device);
  }
  const auto check = [&](const View& table, std::string_view name) {
    try {
      model.check_inputs(job, table);
    } catch (const Error& error) {
      if (error.code() != Code::data) throw;
      std::optional<Error::Place> place = error.place();
      if (place) place->table = name;
      throw Error(Code::data, fmt::format("in {}, {}", name, error.what()), place);
    }
  };
  check(x, "x");
  if (!symmetric) check(y, "y");
  compute_for_results(job, compute, device);
  check_results(job, device, out, "the result");
  if (out.empty()) return {};
  const double products = static_cast<double>(out.size()) * static_cast<double>(info().hidden);
  const Workload workload{
      .float64_flops = static_cast<double>(x.rows + y.rows) * model.network.row_flops() +
                       (symmetric ? 1 : 2) * products,
      .host_bytes = bytes_of(x) + bytes_of(y) + static_cast<double>(out.size_bytes())};
  job.run(workload, [&] { fill_kernel_matrix(job, model, x, y, out, device); });
  return job.warnings();
}

}  // namespace gprelm
