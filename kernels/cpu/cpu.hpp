#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail::cpu {

inline constexpr int most_threads = 256;

/// One for each processor that the program may use.
int default_threads();

/// Bytes that can be allocated without swapping or passing the container's limit.
Index free_memory();

Device describe();

/// For a small symmetric matrix: returns the eigenvalues, and leaves the eigenvectors in `a`.
std::vector<double> eigendecompose(Matrix a);

std::unique_ptr<Backend> open(int threads);

}  // namespace gprelm::detail::cpu
