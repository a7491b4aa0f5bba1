#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gprelm::tables {

/// Another program, whose standard output is read. It is stopped when this is destroyed.
class ChildProcess {
 public:
  /// Looks for the program on the PATH, unless its name has a slash.
  explicit ChildProcess(std::vector<std::string> arguments);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// 0, or the `errno` that kept it from starting.
  [[nodiscard]] int start_error() const { return start_error_; }

  /// Fills `bytes`. False if the output ends first.
  [[nodiscard]] bool read(std::span<std::byte> bytes) const;

 private:
  pid_t process_ = -1;
  int output_ = -1;
  int start_error_ = 0;
};

}  // namespace gprelm::tables
