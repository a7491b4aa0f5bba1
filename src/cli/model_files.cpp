#include "cli/model_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "cli/messages.hpp"

namespace gprelm::cli {
namespace {

namespace fs = std::filesystem;

bool has_contents(const std::string& path) {
  std::error_code absent;
  return path != "-" && fs::is_regular_file(path, absent) && fs::file_size(path, absent) > 0;
}

/// By its first bytes alone, so that a damaged model can be replaced too.
bool is_model(const std::string& path) {
  std::string head(256, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.find(R"({"__metadata__")") == 8 &&
         head.find(R"("format":"gprelm")") != std::string::npos;
}

bool is_still_at(int descriptor, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor, &held) != 0 || stat(path.c_str(), &named) != 0 ||
         (held.st_dev == named.st_dev && held.st_ino == named.st_ino);
}

}  // namespace

void refuse_to_replace_other_than_model(const std::string& output) {
  if (!has_contents(output) || is_model(output)) return;
  fail(Code::option,
       "-o {} would replace a file that is not a model; choose another name, or remove it", output);
}

void refuse_to_replace_model(const std::string& output) {
  if (!has_contents(output) || !is_model(output)) return;
  fail(Code::option, "-o {} would replace a model with a table; choose another name, or remove it",
       output);
}

UpdateLock::UpdateLock(const std::string& model, const std::string& output) {
  std::error_code absent;
  if (!fs::is_regular_file(model, absent) ||
      fs::weakly_canonical(model, absent) != fs::weakly_canonical(output, absent))
    return;
  // The update before this one puts a new file in the place of the one that it locked.
  do {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(model.c_str(), O_RDWR | O_CLOEXEC);  // NFS locks only what can be written.
    if (descriptor_ < 0) descriptor_ = open(model.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX | LOCK_NB) == 0) continue;
    if (errno == EWOULDBLOCK) note(fmt::format("waiting for another update of {} to end", model));
    if (TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)) != 0) {
      warn(fmt::format("cannot lock {}: {}; let no other update of it run beside this one", model,
                       std::generic_category().message(errno)));
      return;
    }
  } while (!is_still_at(descriptor_, model));
}

UpdateLock::~UpdateLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace gprelm::cli
