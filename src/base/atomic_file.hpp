#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace gprelm::detail {

/// An output file that appears whole, at `commit`, or not at all: until then any earlier file
/// stays as it was. It writes through links. A device, a pipe or an open descriptor such as
/// /dev/stdout is written directly. Failures throw `Error::Code::file`.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void failed() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< Empty when writing directly, and after `commit`.
  std::FILE* file_ = nullptr;
};

}  // namespace gprelm::detail
