// Kernels that read the caller's tables.

#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <string>
#include <vector>

#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"
#include "policy.cuh"

namespace gprelm::detail::cuda {
namespace {

using Counter = thrust::counting_iterator<Index>;

/// A cell's number, counting row by row, if it breaks its rule.
struct InvalidCell {
  View table;
  const Rule* rules;
  __host__ __device__ Index operator()(Index at) const {
    const Index col = at % table.cols;
    return rules[col].allows(element(table, at / table.cols, col)) ? no_cell : at;
  }
};

struct Earlier {
  __host__ __device__ Index operator()(Index a, Index b) const { return a < b ? a : b; }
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

struct ChosenCell {
  View table;
  const Index* rows;
  __host__ __device__ double operator()(Index at) const {
    return element(table, rows[at / table.cols], at % table.cols);
  }
};

/// Block b summarises one column of one stretch of rows. Neighbouring blocks share the stretch,
/// and so its cache lines.
__global__ void moments_kernel(View table, View weights, Index stretch, Moments* out) {
  __shared__ Moments partial[block_size];  // NOLINT(modernize-avoid-c-arrays)
  const Index first = blockIdx.x / table.cols * stretch;
  const Index last = first + stretch < table.rows ? first + stretch : table.rows;
  partial[threadIdx.x] =
      summarise(table, weights, blockIdx.x % table.cols, first + threadIdx.x, last, block_size);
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

template <class T>
std::shared_ptr<T> allocate_values(Index count) {
  return std::static_pointer_cast<T>(allocate(count * static_cast<Index>(sizeof(T))));
}

template <class T>
std::shared_ptr<T> to_device(cudaStream_t stream, std::span<const T> values) {
  auto memory = allocate_values<T>(std::ssize(values));
  copy_and_wait(stream, values.data(), memory.get(), static_cast<Index>(values.size_bytes()),
                cudaMemcpyHostToDevice);
  return memory;
}

template <class T>
void to_host(cudaStream_t stream, const T* from, std::vector<T>& to) {
  copy_and_wait(stream, from, to.data(), static_cast<Index>(to.size() * sizeof(T)),
                cudaMemcpyDeviceToHost);
}

/// Thrust throws exceptions of its own. (nvcc cannot compile fmt 9, so `fail` is out of reach.)
template <class Call>
void with_thrust(const Call& call) {
  try {
    call();
  } catch (const std::bad_alloc& error) {
    throw Error(Error::Code::memory, std::string("the GPU is out of memory: ") + error.what());
  } catch (const std::runtime_error& error) {
    throw Error(Error::Code::device, std::string("Thrust failed on the GPU: ") + error.what());
  }
}

}  // namespace

Index first_invalid(cudaStream_t stream, const View& table, std::span<const Rule> rules) {
  const auto device_rules = to_device(stream, rules);
  Index at = no_cell;
  with_thrust([&] {
    at = thrust::transform_reduce(thrust_policy(stream), Counter(0),
                                  Counter(table.rows * table.cols),
                                  InvalidCell{table, device_rules.get()}, no_cell, Earlier{});
  });
  return at;
}

std::vector<Moments> moments(cudaStream_t stream, const View& table, const View& weights) {
  std::vector<Moments> result(static_cast<std::size_t>(table.cols));
  if (table.rows == 0) return result;
  const Index stretch =
      std::max<Index>(16 * Index{block_size}, ceil_div(table.rows, ceil_div(8192, table.cols)));
  std::vector<Moments> parts(static_cast<std::size_t>(ceil_div(table.rows, stretch) * table.cols));
  const auto device_parts = allocate_values<Moments>(std::ssize(parts));
  launch(moments_kernel, static_cast<unsigned>(parts.size()), block_size, stream, table, weights,
         stretch, device_parts.get());
  to_host(stream, device_parts.get(), parts);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    result[part % result.size()].merge(parts[part]);
  }
  return result;
}

std::vector<KeyedRow> low_keys(cudaStream_t stream, const Rows& rows, std::uint64_t seed,
                               std::uint64_t limit) {
  const auto kept = allocate_values<KeyedRow>(rows.x.rows);
  std::vector<KeyedRow> result;
  with_thrust([&] {
    const auto first = thrust::make_transform_iterator(Counter(0), KeyOfRow{rows, seed});
    const KeyedRow* end = thrust::copy_if(thrust_policy(stream), first, first + rows.x.rows,
                                          kept.get(), KeyIsLow{limit});
    result.resize(static_cast<std::size_t>(end - kept.get()));
  });
  to_host(stream, kept.get(), result);
  return result;
}

HostMatrix gather(cudaStream_t stream, const View& table, std::span<const Index> rows) {
  HostMatrix result(table.cols, std::ssize(rows));
  const Index size = result.view().size();
  if (size == 0) return result;
  const auto device_rows = to_device(stream, rows);
  const auto values = allocate_values<double>(size);
  with_thrust([&] {
    thrust::transform(thrust_policy(stream), Counter(0), Counter(size), values.get(),
                      ChosenCell{table, device_rows.get()});
  });
  to_host(stream, values.get(), result.values);
  return result;
}

void encode(cudaStream_t stream, const View& table, const Term* terms, ConstMatrix scale,
            Matrix out) {
  launch_threads(encode_kernel, out.size(), stream, table, terms, scale, out);
}

}  // namespace gprelm::detail::cuda
