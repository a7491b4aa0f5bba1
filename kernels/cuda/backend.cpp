#include <memory>

#include "backend/array.hpp"
#include "backend/module.hpp"
#include "base/fail.hpp"
#include "build_id.hpp"
#include "cuda/cards.hpp"
#include "cuda/context.hpp"
#include "cuda/correlation.hpp"
#include "cuda/dense.hpp"
#include "cuda/kernels.hpp"
#include "cuda/outputs.hpp"
#include "cuda/rounding.hpp"
#include "cuda/whole_gram.hpp"

namespace gprelm::detail::cuda {
namespace {

/// One job's use of a `Context`. It has one lane.
class CudaBackend final : public Backend {
 public:
  /// The context's device must be current.
  CudaBackend(Context& context, int threads)
      : context_(context),
        device_(context.device()),
        threads_(threads),
        multiprocessors_(attribute(cudaDevAttrMultiProcessorCount, device_)),
        equipment_(context.check_out().release(), CheckIn{context}),
        dense_(context.stream(), equipment_->libraries, context.pool(), multiprocessors_),
        whole_gram_(context.stream(), equipment_->libraries, context.pool(), multiprocessors_) {}

  /// The queued work ends before `dense_` does.
  ~CudaBackend() override { equipment_.reset(); }

  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] int lanes() const override { return 1; }
  [[nodiscard]] Index block_rows() const override { return 512 * multiprocessors_; }

  void for_each(Index count, const Task& task) override {
    for (Index next = 0; next < count; ++next) task(*this, 0, next);
  }

  void synchronize() override { check(cudaStreamSynchronize(here().stream), "queued work"); }

  Index free_memory() override { return here().pool.free_memory(); }

  void be_frugal() override { frugal_ = here().pool.be_frugal(); }
  std::shared_ptr<void> allocate(Index bytes) override { return here().pool.allocate(bytes); }
  void upload(const void* from, void* to, Index bytes) override {
    here().staging.upload(threads_, from, to, bytes);
  }
  void download(const void* from, void* to, Index bytes) override {
    cuda::download(here().stream, from, to, bytes);
  }

  View upload_table(const View& table, void* to) override {
    View copy = here().staging.upload(threads_, table, to);
    copy.device = device_;
    return copy;
  }
  Scan scan(const View& table, std::span<const Rule> rules, const View& weights) override {
    const Operation call = here();
    require_resident(table);
    return cuda::scan(call.stream, *this, table, rules, weights);
  }
  std::vector<KeyedRow> low_keys(const Rows& rows, std::uint64_t seed,
                                 std::uint64_t limit) override {
    return cuda::low_keys(here().stream, *this, rows, seed, limit);
  }
  std::uint64_t checksum(const Rows& rows) override {
    const Operation call = here();
    for (const View& view : {rows.x, rows.y, rows.weights, rows.groups, rows.times})
      require_resident(view);
    return cuda::checksum(call.stream, *this, rows);
  }
  HostMatrix gather(const View& table, std::span<const Index> rows) override {
    return cuda::gather(here().stream, *this, table, rows);
  }
  void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out) override {
    if (out.empty()) return;
    const Operation call = here();
    const auto run = [&](const View& view) { cuda::encode(call.stream, view, terms, scale, out); };
    if (table.device == host) {
      call.staging.with_copy(threads_, table, device_, run);
    } else {
      run(table);
    }
  }

  void correlation_features(ConstMatrix nodes, ConstMatrix inputs, ConstMatrix scale, Matrix phi,
                            Matrix centring) override {
    Correlation block{nodes.col_range(0, inputs.rows),
                      nodes.col_range(inputs.rows, 1),
                      inputs,
                      scale,
                      phi,
                      centring};
    if (!projects_itself(block)) {
      gemm(1, Op::plain, block.weights, Op::plain, inputs, 0, phi.row_range(0, nodes.rows));
      block.projected = true;
    }
    correlate(here().stream, block);
  }
  void pull_back(ConstMatrix phi, ConstMatrix centring, Matrix b) override {
    cuda::pull_back(here().stream, phi, centring, b);
  }
  void sigmoid(ConstMatrix bias, Matrix a) override { sigmoids(here().stream, bias, a); }
  void sigmoid_slope(ConstMatrix h, Matrix b) override { cuda::sigmoid_slope(here().stream, h, b); }
  void kernel(const Kernel& kernel, ConstMatrix products, ConstMatrix left, ConstMatrix right,
              Part part, Matrix out) override {
    kernel_values(here().stream, kernel, products, left, right, part, out);
  }

  void apply(const Step& step) override { cuda::apply(here().stream, step); }

  void noise_model(const NoiseModelBlock& block) override {
    cuda::noise_model(here().stream, block);
  }
  void write_outputs(const OutputBlock& block) override {
    cuda::write_outputs(here().stream, block);
  }

  void round_rows(const RowsToRound& rows, WholeBlock out) override {
    cuda::round_rows(here().stream, *this, rows, out);
  }
  void whole_syrk(WholeBlock a, WholeSums sums) override { here().whole_gram.add(a, sums); }
  void scale_sums(WholeSums parts, ConstMatrix units, Matrix out) override {
    cuda::scale_sums(here().stream, parts, units, out);
  }
  void score_candidates(const CandidateScoring& scoring) override {
    cuda::score_candidates(here().stream, *this, scoring);
  }

  void shift(double value, double keep, Matrix a) override {
    cuda::shift(here().stream, value, keep, a);
  }
  void add(double alpha, Op op, ConstMatrix a, double keep, Matrix b) override {
    cuda::add(here().stream, alpha, op, a, keep, b);
  }
  void multiply(ConstMatrix a, Matrix b) override { cuda::multiply(here().stream, a, b); }
  void clear_upper(Matrix a) override { cuda::clear_upper(here().stream, a); }
  void column_squares(double alpha, ConstMatrix a, double keep, Matrix out) override {
    cuda::column_squares(here().stream, alpha, a, keep, out);
  }

  void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
            Matrix c) override {
    here().dense.gemm(alpha, op_a, a, op_b, b, keep, c);
  }
  void syrk(Op op, ConstMatrix a, double keep, Matrix c) override {
    here().dense.syrk(op, a, keep, c);
  }
  void trsm(Op op, ConstMatrix factor, Matrix b) override { here().dense.trsm(op, factor, b); }
  bool cholesky(Matrix a) override { return here().dense.cholesky(a); }
  void queue_cholesky(Matrix a) override { here().dense.queue_cholesky(a); }
  void cholesky_solve(ConstMatrix factor, Matrix b) override {
    here().dense.cholesky_solve(factor, b);
  }
  void qr(Matrix a) override { here().dense.qr(a); }
  std::vector<double> eigendecompose(Matrix a, bool vectors) override {
    return here().dense.eigendecompose(a, vectors);
  }

 private:
  struct CheckIn {
    Context& context;
    void operator()(Equipment* equipment) const {
      try {
        const DeviceScope scope(context.device());
        context.check_in(std::unique_ptr<Equipment>(equipment));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
        // The runtime has shut down, and took the equipment with it.
      }
    }
  };

  /// The device is current only for the length of an operation, since the caller's own code (a
  /// source, a progress callback) runs between operations.
  struct Operation {
    DeviceScope scope;
    cudaStream_t stream;
    Pool& pool;
    Staging& staging;
    Dense& dense;
    WholeGram& whole_gram;
  };

  Operation here() {
    return {DeviceScope(device_), context_.stream(), context_.pool(), equipment_->staging, dense_,
            whole_gram_};
  }

  /// A kernel that read a wrong pointer would poison the whole process.
  void require_resident(const View& table) const {
    if (table.rows == 0) return;
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, table.data), "cudaPointerGetAttributes");
    if (where.type != cudaMemoryTypeManaged &&
        (where.type != cudaMemoryTypeDevice || where.device != device_)) {
      fail(Code::data, "a view's device is {}, but its data is not in that GPU's memory", device_);
    }
  }

  Context& context_;
  int device_;
  int threads_;
  Index multiprocessors_;
  std::unique_ptr<Equipment, CheckIn> equipment_;
  Dense dense_;
  WholeGram whole_gram_;
  std::shared_ptr<void> frugal_;
};

std::unique_ptr<Backend> open(int device, int threads) {
  if (const int count = device_count(); device >= count) {
    fail(Code::device, "the GPUs here are numbered 0 to {}", count - 1);
  }
  const DeviceScope scope(device);
  auto backend = std::make_unique<CudaBackend>(Context::current(device), threads);
  // A card that the module has no code for opens well, and fails only at a launch.
  zeros(*backend, 1, 1);
  return backend;
}

}  // namespace
}  // namespace gprelm::detail::cuda

const gprelm::detail::CudaModule* gprelm_cuda_module() {
  namespace detail = gprelm::detail;
  static const detail::CudaModule module{detail::build_id, detail::cuda::list_devices,
                                         detail::cuda::list_cards, detail::cuda::open};
  return &module;
}
