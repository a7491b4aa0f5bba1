// Kernels that read the caller's tables.

#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "backend/array.hpp"
#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"
#include "policy.cuh"

namespace gprelm::detail::cuda {
namespace {

using Counter = thrust::counting_iterator<Index>;

constexpr Index no_row = std::numeric_limits<Index>::max();

/// Of some rows of one column.
struct Summary {
  Moments moments;
  Index first_invalid;  ///< A row, or `no_row`.

  __host__ __device__ void merge(const Summary& other) {
    moments.merge(other.moments);
    if (other.first_invalid < first_invalid) first_invalid = other.first_invalid;
  }
};

struct KeyOfRow {
  Rows rows;
  std::uint64_t seed;
  __host__ __device__ KeyedRow operator()(Index row) const { return keyed_row(rows, row, seed); }
};

struct KeyIsLow {
  std::uint64_t limit;
  __host__ __device__ bool operator()(const KeyedRow& keyed) const {
    return keyed.key <= limit && keyed.weight > 0;
  }
};

/// Block b summarises one column of one stretch of rows. Neighbouring blocks share the stretch,
/// and so its cache lines.
__global__ void scan_kernel(View table, const Rule* rules, View weights, Index stretch,
                            Summary* out) {
  __shared__ Summary partial[block_size];  // NOLINT(modernize-avoid-c-arrays)
  const Index col = blockIdx.x % table.cols;
  const Index start = blockIdx.x / table.cols * stretch;
  const Index first = start + threadIdx.x;
  const Index last = start + stretch < table.rows ? start + stretch : table.rows;
  const Rule rule = rules[col];
  Index row = first;
  while (row < last && rule.allows(element(table, row, col))) row += block_size;
  partial[threadIdx.x].first_invalid = row < last ? row : no_row;
  partial[threadIdx.x].moments = summarise(table, weights, col, first, last, block_size);
  for (unsigned half = block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x].merge(partial[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void encode_kernel(View table, const Term* terms, ConstMatrix scale, Matrix out) {
  for (Index at = thread_index(); at < out.size(); at += thread_count()) {
    const Index row = at / out.rows;
    const Term& term = terms[at % out.rows];
    const double weight = scale.empty() ? 1 : scale(0, row);
    out(at % out.rows, row) = weight * term(element(table, row, term.column));
  }
}

/// Each block leaves one sum.
__global__ void checksum_kernel(Rows rows, std::uint64_t* sums) {
  __shared__ std::uint64_t partial[block_size];  // NOLINT(modernize-avoid-c-arrays)
  std::uint64_t sum = 0;
  for (Index row = thread_index(); row < rows.x.rows; row += thread_count())
    sum += row_checksum(rows, row);
  partial[threadIdx.x] = sum;
  for (unsigned half = block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void gather_kernel(View table, const Index* rows, Matrix out) {
  for (Index at = thread_index(); at < out.size(); at += thread_count()) {
    out(at % out.rows, at / out.rows) = element(table, rows[at / out.rows], at % out.rows);
  }
}

template <class T>
std::shared_ptr<T> allocate_values(Backend& backend, Index count) {
  return std::static_pointer_cast<T>(backend.allocate(count * static_cast<Index>(sizeof(T))));
}

template <class T>
std::vector<T> download_values(Backend& backend, const T* from, Index count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  backend.download(from, values.data(), count * static_cast<Index>(sizeof(T)));
  return values;
}

/// Thrust's temporary memory, from the back end's pool. It all goes back with the allocator.
class ThrustAllocator {
 public:
  using value_type = char;

  explicit ThrustAllocator(Backend& backend) : backend_(backend) {}
  char* allocate(std::ptrdiff_t bytes) {
    return static_cast<char*>(loans_.emplace_back(backend_.allocate(bytes)).get());
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

 private:
  Backend& backend_;
  std::vector<std::shared_ptr<void>> loans_;
};

/// Thrust throws exceptions of its own. (nvcc cannot compile fmt 9, so `fail` is out of reach.)
template <class Call>
void with_thrust(const Call& call) {
  try {
    call();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc& error) {
    throw Error(Error::Code::memory, std::string("the GPU is out of memory: ") + error.what());
  } catch (const std::runtime_error& error) {
    throw Error(Error::Code::device, std::string("Thrust failed on the GPU: ") + error.what());
  }
}

}  // namespace

Scan scan(cudaStream_t stream, Backend& backend, const View& table, std::span<const Rule> rules,
          const View& weights) {
  Scan result{{}, std::vector<Moments>(static_cast<std::size_t>(table.cols))};
  if (table.rows == 0 || table.cols == 0) return result;
  const Index stretch =
      std::max<Index>(16 * Index{block_size}, ceil_div(table.rows, ceil_div(8192, table.cols)));
  const Index blocks = ceil_div(table.rows, stretch) * table.cols;
  const auto device_rules = upload(backend, rules);
  const auto device_parts = allocate_values<Summary>(backend, blocks);
  launch(scan_kernel, static_cast<unsigned>(blocks), block_size, stream, table, device_rules.get(),
         weights, stretch, device_parts.get());
  const std::vector<Summary> parts = download_values(backend, device_parts.get(), blocks);
  for (Index block = 0; block < blocks; ++block) {
    const Index col = block % table.cols;
    result.columns[col].merge(parts[block].moments);
    const Index row = parts[block].first_invalid;
    if (row < (result.invalid ? result.invalid->row : no_row)) result.invalid = Cell{row, col};
  }
  return result;
}

std::vector<KeyedRow> low_keys(cudaStream_t stream, Backend& backend, const Rows& rows,
                               std::uint64_t seed, std::uint64_t limit) {
  const auto kept = allocate_values<KeyedRow>(backend, rows.x.rows);
  Index count = 0;
  with_thrust([&] {
    ThrustAllocator allocator(backend);
    const auto first = thrust::make_transform_iterator(Counter(0), KeyOfRow{rows, seed});
    const KeyedRow* end = thrust::copy_if(thrust_policy(stream, allocator), first,
                                          first + rows.x.rows, kept.get(), KeyIsLow{limit});
    count = end - kept.get();
  });
  return download_values(backend, kept.get(), count);
}

std::uint64_t checksum(cudaStream_t stream, Backend& backend, const Rows& rows) {
  const Index blocks = std::clamp<Index>(ceil_div(rows.x.rows, block_size), 1, 1024);
  const auto device_sums = allocate_values<std::uint64_t>(backend, blocks);
  launch(checksum_kernel, static_cast<unsigned>(blocks), block_size, stream, rows,
         device_sums.get());
  const std::vector<std::uint64_t> sums = download_values(backend, device_sums.get(), blocks);
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

HostMatrix gather(cudaStream_t stream, Backend& backend, const View& table,
                  std::span<const Index> rows) {
  if (rows.empty() || table.cols == 0) return {table.cols, std::ssize(rows)};
  const auto device_rows = upload(backend, rows);
  const Array values = make_array(backend, table.cols, std::ssize(rows));
  const Matrix out = values;
  launch_threads(gather_kernel, out.size(), stream, table, device_rows.get(), out);
  return detail::download(backend, out);
}

void encode(cudaStream_t stream, const View& table, const Term* terms, ConstMatrix scale,
            Matrix out) {
  launch_threads(encode_kernel, out.size(), stream, table, terms, scale, out);
}

}  // namespace gprelm::detail::cuda
