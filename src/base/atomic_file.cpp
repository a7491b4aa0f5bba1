#include "base/atomic_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/fail.hpp"

namespace gprelm::detail {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status earlier = fs::status(path, ignored);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    file_ = std::fopen(path.c_str(), "wbe");
  } else {
    if (fs::exists(earlier)) path_ = fs::canonical(path);  // Write through a link, not over it.
    draft_ = path_.parent_path() / fmt::format(".gprelm-{:08x}.part", std::random_device()());
    file_ = std::fopen(draft_.c_str(), "wbxe");
  }
  if (file_ == nullptr) failed();
  if (fs::is_regular_file(earlier)) fs::permissions(draft_, earlier.permissions(), ignored);
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) failed();
}

void AtomicFile::commit() {
  if (std::fflush(file_) != 0 || (!draft_.empty() && fsync(fileno(file_)) != 0)) failed();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) failed();
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) failed();
  draft_.clear();
}

void AtomicFile::failed() const {
  fail(Code::file, "cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

}  // namespace gprelm::detail
