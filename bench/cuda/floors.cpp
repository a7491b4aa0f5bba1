#include "cuda/floors.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "backend/module.hpp"
#include "cuda/device.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

constexpr double one = 1;
constexpr double zero = 0;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class Object, class Status>
std::shared_ptr<Object> create(Status (*make)(Object**), Status (*destroy)(Object*),
                               const char* call) {
  Object* object = nullptr;
  check(make(&object), call);
  return {object, destroy};
}

auto create_blas() {
  auto blas = create(cublasCreate, cublasDestroy, "cublasCreate");
  check(cublasSetStream(blas.get(), stream()), "cublasSetStream");
  return blas;
}

/// Adds the first `count` rows of one row-major chunk to a Gram matrix.
class Gram {
 public:
  using Way = void (Gram::*)(Index count) const;

  Gram(Index rows, Index cols)
      : rows_(rows),
        chunk_(std::min<Index>(rows, 65536)),
        n_(cols),
        h_(upload(uniform(chunk_ * cols, 3))),
        sums_(upload(std::vector<double>(batches * cols * cols))) {}

  void syrk(Index count) const {
    check(cublasDsyrk_64(blas_.get(), lower, CUBLAS_OP_N, n_, count, &one, h_.get(), n_, &one,
                         sums_.get(), n_),
          "cublasDsyrk");
  }

  void gemm(Index count) const {
    check(cublasDgemm_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n_, n_, count, &one, h_.get(), n_,
                         h_.get(), n_, &one, sums_.get(), n_),
          "cublasDgemm");
  }

  /// Each batch keeps a sum of its own. Adding those up once, at the end, is not counted.
  void batched(Index count) const {
    const Index each = count / batches;
    check(cublasDgemmStridedBatched_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n_, n_, each, &one,
                                       h_.get(), n_, each * n_, h_.get(), n_, each * n_, &one,
                                       sums_.get(), n_, n_ * n_, batches),
          "cublasDgemmStridedBatched");
    if (count % batches != 0) gemm(count % batches);
  }

  [[nodiscard]] double seconds(Way way) const {
    return device_seconds([&] {
      for (Index left = rows_; left > 0; left -= chunk_) (this->*way)(std::min(left, chunk_));
    });
  }

 private:
  static constexpr Index batches = 32;

  Index rows_;
  Index chunk_;
  Index n_;
  std::shared_ptr<cublasContext> blas_ = create_blas();
  std::shared_ptr<double> h_;
  std::shared_ptr<double> sums_;
};

/// The lower triangle of GG', for a G with entries below 1, with its diagonal raised.
std::shared_ptr<double> positive_definite(Index n) {
  constexpr Index rank = 64;
  const auto g = upload(uniform(n * rank, 4));
  const auto blas = create_blas();
  auto matrix = allocate<double>(n * n);
  check(cublasDsyrk_64(blas.get(), lower, CUBLAS_OP_N, n, rank, &one, g.get(), n, &zero,
                       matrix.get(), n),
        "cublasDsyrk");
  wait();
  const auto backend = detail::cuda_module().open(0, 1);
  backend->shift(rank, 1, detail::Matrix{matrix.get(), n, n, n}.diagonal());
  backend->synchronize();
  return matrix;
}

double cholesky_seconds(Index n) {
  const auto solver = create(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
  check(cusolverDnSetStream(solver.get(), stream()), "cusolverDnSetStream");
  const auto params =
      create(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
  const auto matrix = positive_definite(n);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver.get(), params.get(), lower, n, CUDA_R_64F, matrix.get(),
                                    n, CUDA_R_64F, &device_bytes, &host_bytes),
        "cusolverDnXpotrf_bufferSize");
  const auto device_work = allocate_bytes(static_cast<Index>(device_bytes));
  std::vector<std::byte> host_work(host_bytes);
  const auto device_info = allocate<int>(1);
  const double elapsed = device_seconds([&] {
    check(cusolverDnXpotrf(solver.get(), params.get(), lower, n, CUDA_R_64F, matrix.get(), n,
                           CUDA_R_64F, device_work.get(), device_bytes, host_work.data(),
                           host_bytes, device_info.get()),
          "cusolverDnXpotrf");
  });
  int info = 0;
  copy_bytes(device_info.get(), &info, sizeof info, cudaMemcpyDeviceToHost);
  wait();
  check(info, "the bare Cholesky factorisation");
  return elapsed;
}

Timer copy_timer(Index bytes) {
  const auto from = upload(std::vector<double>(bytes / sizeof(double)));
  return [from, bytes, to = allocate_bytes(bytes)] {
    return device_seconds(
        [&] { copy_bytes(from.get(), to.get(), bytes, cudaMemcpyDeviceToDevice); });
  };
}

Timer gemm_timer(Index n) {
  return [n, blas = create_blas(), a = upload(uniform(n * n, 7)), c = allocate<double>(n * n)] {
    return device_seconds([&] {
      check(cublasDgemm_64(blas.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a.get(), n, a.get(),
                           n, &zero, c.get(), n),
            "cublasDgemm");
    });
  };
}

template <class Status>
std::string version(Status (*property)(libraryPropertyType, int*)) {
  std::vector<int> parts;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    check(property(part, &parts.emplace_back()), "asking for a library's version");
  }
  return fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]);
}

}  // namespace

std::vector<Rival> gram_floors(Index rows, Index cols) {
  const auto gram = std::make_shared<Gram>(rows, cols);
  const auto rival = [&](const char* name, Gram::Way way) {
    return Rival{name, [gram, way] { return gram->seconds(way); }};
  };
  return {rival("syrk", &Gram::syrk), rival("gemm", &Gram::gemm), rival("batched", &Gram::batched)};
}

Rival cholesky_floor(Index n) {
  return {"potrf", [n] { return cholesky_seconds(n); }};
}

Rival upload_floor(Index bytes) {
  const Index part = std::min(bytes, Index{1} << 28);
  void* memory = nullptr;
  check(cudaMallocHost(&memory, part), "cudaMallocHost");
  const std::shared_ptr<void> from(memory, cudaFreeHost);
  const auto to = allocate_bytes(part);
  const auto copy = [=] { copy_bytes(from.get(), to.get(), part, cudaMemcpyHostToDevice); };
  const double parts = static_cast<double>(bytes) / static_cast<double>(part);
  return {"upload", [=] { return parts * device_seconds(copy); }};
}

Rates gpu_rates() { return {copy_timer, gemm_timer}; }

std::string library_versions() {
  return fmt::format("cuBLAS {}, cuSOLVER {}", version(cublasGetProperty),
                     version(cusolverGetProperty));
}

}  // namespace gprelm::bench
