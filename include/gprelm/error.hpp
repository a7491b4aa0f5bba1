#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

// The API passes the standard library's strings and vectors, whose layout these settings change. So
// each gives the functions other names, and a program that differs from the library fails to link.
#if defined(_LIBCPP_VERSION)
#define GPRELM_CXX_API __attribute__((visibility("default"), abi_tag("built_with_libcxx")))
#elif defined(_GLIBCXX_DEBUG)
#define GPRELM_CXX_API __attribute__((visibility("default"), abi_tag("built_with_GLIBCXX_DEBUG")))
#elif !_GLIBCXX_USE_CXX11_ABI
#define GPRELM_CXX_API __attribute__((visibility("default"), abi_tag("built_without_CXX11_ABI")))
#else
#define GPRELM_CXX_API __attribute__((visibility("default")))
#endif

namespace gprelm {

/// The exception that the library throws. Its message names the argument at fault, its value and
/// the remedy, and counts rows from 1.
class GPRELM_CXX_API Error : public std::runtime_error {
 public:
  enum class Code {
    option,     ///< An option is out of range, or does not apply.
    data,       ///< The rows have a wrong shape or a value that is not allowed.
    file,       ///< A model file cannot be read or written, or is damaged.
    memory,     ///< The job needs more memory than there is.
    device,     ///< The GPU is missing, or failed.
    numerical,  ///< A factorisation broke down.
    cancelled,  ///< The progress callback returned false.
  };

  /// Where a value that is not allowed lies. Rows and columns count from 0 here, and the rows of a
  /// source from its first.
  struct Place {
    /// "x", "y", "weights", "groups", "times" or "layer_weights". A zero follows the text, which
    /// lasts as long as the program.
    std::string_view table{};
    std::int64_t row = 0;
    std::int64_t column = 0;
  };

  Error(Code code, const std::string& message, std::optional<Place> place = {})
      : std::runtime_error(message), code_(code), place_(place) {}

  [[nodiscard]] Code code() const noexcept { return code_; }
  /// Unset unless one value is at fault.
  [[nodiscard]] const std::optional<Place>& place() const noexcept { return place_; }

 private:
  Code code_;
  std::optional<Place> place_;
};

}  // namespace gprelm
