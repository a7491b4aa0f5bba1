#include <algorithm>
#include <optional>

#include "backend/module.hpp"
#include "build_id.hpp"
#include "cuda/dense.hpp"
#include "cuda/kernels.hpp"
#include "cuda/outputs.hpp"
#include "cuda/rounding.hpp"
#include "cuda/runtime.hpp"
#include "cuda/staging.hpp"
#include "fail.hpp"

namespace gprelm::detail::cuda {
namespace {

int device_count() {
  int count = 0;  // A failure leaves it unwritten.
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    fail(Code::device, "{} (CUDA error {})", cudaGetErrorString(status), static_cast<int>(status));
  }
  if (count == 0) fail(Code::device, "the NVIDIA driver sees no GPU");
  return count;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

Index free_bytes(int device) {
  const DeviceScope scope(device);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free);
}

/// A card older than the module's code opens well, and fails only at a launch.
void try_a_kernel(int device) {
  const DeviceScope scope(device);
  const Stream stream = make_stream();
  const auto memory = allocate(sizeof(double));
  shift(stream.get(), 0, 0, {static_cast<double*>(memory.get()), 1, 1, 1});
  check(cudaStreamSynchronize(stream.get()), "a kernel");
}

/// One lane: a compute stream, fed by `Staging`'s copy stream.
class CudaBackend final : public Backend {
 public:
  /// `device` must be current.
  CudaBackend(int device, int threads)
      : device_(device),
        block_rows_(Index{512} * attribute(cudaDevAttrMultiProcessorCount, device)),
        work_(std::in_place, threads) {}

  ~CudaBackend() override {
    try {
      const DeviceScope scope(device_);
      static_cast<void>(cudaStreamSynchronize(work_->stream.get()));
      work_.reset();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The runtime has shut down; the handles are released unseen.
    }
  }

  [[nodiscard]] int device() const override { return device_; }
  [[nodiscard]] int lanes() const override { return 1; }
  [[nodiscard]] Index block_rows() const override { return block_rows_; }

  void for_each(Index count, const Task& task) override {
    for (Index next = 0; next < count; ++next) task(*this, 0, next);
  }

  void synchronize() override { check(cudaStreamSynchronize(here().stream), "queued work"); }

  Index free_memory() override { return free_bytes(device_); }

  std::shared_ptr<void> allocate(Index bytes) override {
    const DeviceScope scope(device_);
    return cuda::allocate(bytes);
  }
  void upload(const void* from, void* to, Index bytes) override {
    copy_and_wait(here().stream, from, to, bytes, cudaMemcpyHostToDevice);
  }
  void download(const void* from, void* to, Index bytes) override {
    copy_and_wait(here().stream, from, to, bytes, cudaMemcpyDeviceToHost);
  }

  Scan scan(const View& table, std::span<const Rule> rules, const View& weights) override {
    const Call call = here();
    require_resident(table);
    Scan result{{}, moments(call.stream, table, weights)};
    if (const Index at = first_invalid(call.stream, table, rules); at != no_cell) {
      result.invalid = Cell{at / table.cols, at % table.cols};
    }
    return result;
  }
  std::vector<KeyedRow> low_keys(const Rows& rows, std::uint64_t seed,
                                 std::uint64_t limit) override {
    return cuda::low_keys(here().stream, rows, seed, limit);
  }
  HostMatrix gather(const View& table, std::span<const Index> rows) override {
    return cuda::gather(here().stream, table, rows);
  }
  void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out) override {
    if (out.empty()) return;
    const Call call = here();
    const auto run = [&](const View& view) { cuda::encode(call.stream, view, terms, scale, out); };
    if (table.device == host) {
      call.staging.with_copy(table, device_, run);
    } else {
      run(table);
    }
  }

  void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi,
                            Matrix centring) override {
    cuda::correlation_features(here().stream, bias, scale, phi, centring);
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

  void noise_head(const HeadBlock& block) override { cuda::noise_head(here().stream, block); }
  void write_outputs(const OutputBlock& block) override {
    cuda::write_outputs(here().stream, block);
  }

  void round_rows(const RowsToRound& rows, WholeBlock out) override {
    cuda::round_rows(here().stream, *this, rows, out);
  }
  void whole_syrk(WholeBlock /*a*/, WholeSums /*sums*/) override {
    fail(Code::device, "whole_syrk is not built yet");
  }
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
  void queue_cholesky(Matrix a) override {
    if (!cholesky(a)) shift(0, 0, a.diagonal());
  }
  void cholesky_solve(ConstMatrix factor, Matrix b) override {
    here().dense.cholesky_solve(factor, b);
  }
  void qr(Matrix a) override { here().dense.qr(a); }
  std::vector<double> eigendecompose(Matrix a, bool vectors) override {
    return here().dense.eigendecompose(a, vectors);
  }

 private:
  struct Work {
    explicit Work(int threads) : dense(stream.get()), staging(stream.get(), threads) {}
    Stream stream = make_stream();
    Dense dense;
    Staging staging;
  };

  /// The device is current only for the length of an operation, since the caller's own code (a
  /// source, a progress callback) runs between operations.
  struct Call {
    DeviceScope scope;
    cudaStream_t stream;
    Dense& dense;
    Staging& staging;
  };

  Call here() { return {DeviceScope(device_), work_->stream.get(), work_->dense, work_->staging}; }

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

  int device_;
  Index block_rows_;
  std::optional<Work> work_;
};

Device describe(int device) {
  Device result{.name = fmt::format("cuda:{}", device)};
  try {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    result.description =
        fmt::format("{}, sm_{}{}, float64 at 1/{} of the float32 rate, driver for CUDA {}.{}",
                    static_cast<const char*>(properties.name), properties.major, properties.minor,
                    attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device), driver / 1000,
                    driver % 1000 / 10);
    result.memory = free_bytes(device);
    try_a_kernel(device);
    result.available = true;
  } catch (const Error& error) {
    result.description = error.what();
  }
  return result;
}

std::vector<Device> list_devices() {
  std::vector<Device> result(static_cast<std::size_t>(device_count()));
  for (int device = 0; Device & entry : result) entry = describe(device++);
  return result;
}

std::unique_ptr<Backend> open(int device, int threads) {
  if (const int count = device_count(); device >= count) {
    fail(Code::device, "the GPUs here are numbered 0 to {}", count - 1);
  }
  try_a_kernel(device);
  const DeviceScope scope(device);
  return std::make_unique<CudaBackend>(device, threads);
}

}  // namespace
}  // namespace gprelm::detail::cuda

const gprelm::detail::CudaModule* gprelm_cuda_module() {
  namespace detail = gprelm::detail;
  static const detail::CudaModule module{detail::build_id, detail::cuda::list_devices,
                                         detail::cuda::open};
  return &module;
}
