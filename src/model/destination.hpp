// The caller's arrays for results, which lie on the host or on a GPU.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "backend/array.hpp"
#include "backend/job.hpp"

namespace gprelm::detail {

/// The size of a table's values, for `Workload::host_bytes`.
inline double bytes_of(const View& table) {
  return static_cast<double>(table.rows) * static_cast<double>(table.cols) *
         static_cast<double>(element_bytes(table));
}

/// Results on a GPU make that GPU the one that computes, as rows do. Throws if `compute`, or rows
/// that the job has met already, ask for another device.
void compute_for_results(Job& job, const Compute& compute, int results_device);

/// Throws unless an array is aligned, and in the memory of the GPU that computes.
void check_on_gpu(Backend& backend, const void* data, Index count, Index element_size,
                  std::string_view name);

/// The same for an array that is on `device`. One that is empty, or on the host, passes.
template <class T>
void check_results(Job& job, int device, std::span<T> array, std::string_view name) {
  if (device == host || array.empty()) return;
  check_on_gpu(job.backend(), array.data(), std::ssize(array), sizeof(T), name);
}

/// An array that holds an equal part for each of so many rows, as a matrix.
template <class T>
MatrixOf<T> row_to_a_column(std::span<T> array, Index rows) {
  if (array.empty()) return {};
  const Index height = std::ssize(array) / rows;
  return {array.data(), height, rows, height};
}

/// Runs `fill` on a matrix of the back end with so many columns, and leaves the result in `array`,
/// which is on `device`. That takes a second such matrix if a GPU computes for the host.
void deliver_matrix(Backend& backend, int device, std::span<double> array, Index cols,
                    const std::function<void(Matrix)>& fill);

}  // namespace gprelm::detail
