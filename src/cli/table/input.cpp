#include "cli/table/input.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

#include "cli/messages.hpp"

namespace gprelm::cli {
namespace {

constexpr unsigned block = 1U << 17U;

[[noreturn]] void cannot_read(const std::string& name) {
  fail(Code::file, "cannot read {}: {}", name, std::generic_category().message(errno));
}

}  // namespace

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      file_(gzdopen(descriptor_, "rb"), gzclose) {
  if (!file_) cannot_read(name_);
}

std::string_view Input::peek(std::size_t count) {
  while (!ended_ && buffer_.size() - taken_ < count) {
    buffer_.erase(0, std::exchange(taken_, 0));
    const std::size_t held = buffer_.size();
    buffer_.resize(held + block);
    const int got = gzread(file_.get(), &buffer_[held], block);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) cannot_read(name_);
    if (status != Z_OK) fail(Code::data, "{}: the gzip data is damaged or cut short", name_);
    buffer_.resize(held + got);
    ended_ = got == 0;
  }
  return std::string_view(buffer_).substr(taken_, count);
}

std::string_view Input::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  taken_ += bytes.size();
  return bytes;
}

void Input::decode(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail(Code::option, "--encoding {} is unknown; `iconv -l` lists the names", quote(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::size_t unread = peek(std::string::npos).size();
  std::string text(3 * unread, '\0');  // One byte becomes at most three.
  std::size_t room = text.size();
  char* from = &buffer_[taken_];
  char* to = text.data();
  if (iconv(converter.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1)) {
    fail(Code::data, "{}: byte {} is not {} text; give the right --encoding", name_,
         buffer_.size() - unread + 1, encoding);
  }
  text.resize(text.size() - room);
  buffer_ = std::move(text);
  taken_ = 0;
}

Input::Contents Input::contents() {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) cannot_read(name_);
  if (!S_ISREG(status.st_mode) || gzdirect(file_.get()) == 0) {
    peek(std::string::npos);
    const auto copy = std::make_shared<const std::string>(std::exchange(buffer_, {}));
    return {*copy, copy};
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const map = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (map == MAP_FAILED) cannot_read(name_);
  return {{static_cast<const char*>(map), size},
          std::shared_ptr<void>(map, [size](void* start) { munmap(start, size); })};
}

}  // namespace gprelm::cli
