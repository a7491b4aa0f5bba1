#pragma once

#include <stdexcept>
#include <string>

#define GPRELM_API __attribute__((visibility("default")))

namespace gprelm {

/// The exception that the library throws. Its message names the argument at fault, its value and
/// the remedy, and counts rows from 1.
class GPRELM_API Error : public std::runtime_error {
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

  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] Code code() const noexcept { return code_; }

 private:
  Code code_;
};

}  // namespace gprelm
