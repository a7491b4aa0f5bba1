#include "tables/read/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "tables/messages.hpp"

namespace gprelm::tables {

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Spool::append(std::string_view bytes) {
  constexpr std::size_t most_held = std::size_t{1} << 20U;
  size_ += bytes.size();
  if (size_ <= most_held) {
    held_ += bytes;
    return;
  }
  if (descriptor_ < 0) {
    const char* folder = std::getenv("TMPDIR");
    folder_ = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    std::string name = folder_ + "/gprelm-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) failed();
    unlink(name.c_str());
    write(std::exchange(held_, {}));
  }
  write(bytes);
}

void Spool::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) failed();
    bytes.remove_prefix(written);
  }
}

void Spool::read(std::size_t offset, std::span<char> bytes) const {
  if (descriptor_ < 0) {
    held_.copy(bytes.data(), bytes.size(), offset);
  } else if (!read_at(descriptor_, offset, bytes)) {
    failed();
  }
}

void Spool::failed() const {
  fail(Code::file,
       "cannot keep the rows in a temporary file in {}: {}; set TMPDIR to another place", folder_,
       std::generic_category().message(errno));
}

bool read_at(int descriptor, std::size_t offset, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (got <= 0) return false;
    offset += got;
    bytes = bytes.subspan(got);
  }
  return true;
}

}  // namespace gprelm::tables
