#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "base/fail.hpp"

namespace gprelm::detail {

namespace fs = std::filesystem;

namespace {

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Whether the path is an entry for one of this process's open files, as /dev/stdout leads to.
bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(folder_of(path), "/proc/self/fd", ignored);
}

/// Where any links lead, even if nothing is there yet. A loop is left for the caller to meet.
fs::path past_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links && !names_descriptor(path); ++links) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Until this, a power cut may undo a rename. A folder that cannot be read cannot be synced, and
/// some file systems sync none; neither makes the file any worse.
bool sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return true;
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
  close(descriptor);
  return synced;
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) : path_(past_links(path)) {
  std::error_code ignored;
  const fs::file_status earlier = fs::symlink_status(path_, ignored);
  if (fs::is_symlink(earlier) && names_descriptor(path_)) {
    // Opening it anew would truncate a log that the shell had opened for appending.
    const int copy = fcntl(std::stoi(path_.filename()), F_DUPFD_CLOEXEC, 0);
    file_ = fdopen(copy, "wb");
    if (file_ == nullptr && copy >= 0) close(copy);
  } else if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    file_ = std::fopen(path_.c_str(), "wbe");
  } else {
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
  if (draft_.empty()) return;
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) failed();
  draft_.clear();
  if (!sync_folder(folder_of(path_))) failed();
}

void AtomicFile::failed() const {
  fail(Code::file, "cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

}  // namespace gprelm::detail
