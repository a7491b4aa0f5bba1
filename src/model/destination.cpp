#include "model/destination.hpp"

#include <cstdint>

#include "backend/outputs.hpp"
#include "base/fail.hpp"

namespace gprelm::detail {

void compute_for_results(Job& job, const Compute& compute, int results_device) {
  if (results_device < host) {
    fail(Code::data, "the results are to be on device {}, which is none", results_device);
  }
  if (results_device == host) return;
  const bool settled = compute.device != "auto" || job.backend().device() != host;
  if (settled && job.backend().device() != results_device) {
    fail(Code::option, "the results are to be on cuda:{}, but {} {}; use one GPU for all",
         results_device, compute.device == "auto" ? "the rows are on" : "device is",
         job.device_name());
  }
  job.home_of({.device = results_device});
}

void check_on_gpu(Backend& backend, const void* data, Index count, Index element_size,
                  std::string_view name) {
  if (reinterpret_cast<std::uintptr_t>(data) % static_cast<std::uintptr_t>(element_size) != 0) {
    fail(Code::data, "{} is not aligned to its {}-byte elements", name, element_size);
  }
  backend.write_outputs({ResidenceCheck{name, data, count * element_size}});
}

void deliver_matrix(Backend& backend, int device, std::span<double> array, Index cols,
                    const std::function<void(Matrix)>& fill) {
  if (backend.device() == device) {
    fill(row_to_a_column(array, cols));
    return backend.synchronize();
  }
  const Array buffer = make_array(backend, std::ssize(array) / cols, cols);
  fill(buffer);
  backend.download(buffer.data, array.data(), buffer.size() * bytes_per_value);
}

}  // namespace gprelm::detail
