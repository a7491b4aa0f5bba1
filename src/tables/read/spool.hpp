#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace gprelm::tables {

/// Bytes kept for later. Past a mebibyte they move to a file in TMPDIR that has no name, so it is
/// gone when the program ends in any way.
class Spool {
 public:
  Spool() = default;
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  [[nodiscard]] std::size_t size() const { return size_; }
  void append(std::string_view bytes);

  /// Fills `bytes` from what was appended.
  void read(std::size_t offset, std::span<char> bytes) const;

 private:
  void write(std::string_view bytes);
  [[noreturn]] void failed() const;

  std::string held_;  ///< Everything, until there is a file.
  std::string folder_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

/// Fills `bytes` from a place in a file. False if that fails, or the file ends first.
bool read_at(int descriptor, std::size_t offset, std::span<char> bytes);

}  // namespace gprelm::tables
