// What differs between the private OpenBLAS (private_openblas.cpp) and a BLAS that the builder
// names (other_blas.cpp). A program links one of the two.
#pragma once

#include <string>

namespace gprelm::detail::blas {

/// The library's name and the kernel that it chose for this processor.
std::string describe();

/// Held for the length of a call into the library, which it gives its working buffer.
class Turn {
 public:
  /// Throws `Code::memory` if there is no room for a buffer, and no other thread's to wait for.
  Turn();
  ~Turn();  // NOLINT(performance-trivially-destructible): only other_blas.cpp's is trivial.
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  [[maybe_unused]] void* outer_buffer_ = nullptr;
};

}  // namespace gprelm::detail::blas
