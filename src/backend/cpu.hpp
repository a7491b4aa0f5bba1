// What the CPU back end offers to the library. kernels/cpu implements it, as the CUDA module
// implements backend/module.hpp.
#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/float32.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail::cpu {

inline constexpr int most_threads = 256;

/// One for each processor that the program may use.
int default_threads();

/// Bytes that can be allocated without swapping or passing a cgroup's limit or `ulimit`'s.
Index free_memory();

Device describe();

/// Past this, the workspace of `svd` has more values than LAPACK's 32-bit sizes can count.
inline constexpr Index most_svd_order = 26753;

/// a = u * diag(values) * vt, for an `a` with no more columns than rows.
struct Svd {
  HostMatrix u;
  std::vector<double> values;  ///< Falling.
  HostMatrix vt;
};
Svd svd(HostMatrix a);

/// The features that `Backend::round_rows` would round, on the calling thread. `out` has
/// `padded(nodes)` rows. A row whose `Float32Centring::gain` is 0 gets zeros.
void float32_features(const Float32Layer& layer, bool correlates, ConstMatrix inputs,
                      MatrixOf<float> out);

/// Working memory in the host, aligned to 64 bytes and with unspecified contents. It is lent by a
/// pool that all threads share, so that repeated work neither allocates nor touches fresh pages.
class Scratch {
 public:
  explicit Scratch(Index bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
};

/// A back end that works on the calling thread. It has no state, so all threads may share it.
Backend& serial();

std::unique_ptr<Backend> open(int threads);

}  // namespace gprelm::detail::cpu
