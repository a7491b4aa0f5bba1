#include "tables/read/input.hpp"

#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <new>
#include <system_error>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {
namespace {

[[noreturn]] void cannot_read(const std::string& name) {
  fail(Code::file, "cannot read {}: {}", name, std::generic_category().message(errno));
}

std::shared_ptr<z_stream> make_inflater() {
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* spent) {
    inflateEnd(spent);
    delete spent;
  });
  constexpr int gzip_window = MAX_WBITS + 16;
  if (inflateInit2(stream.get(), gzip_window) != Z_OK) throw std::bad_alloc();
  return stream;
}

}  // namespace

Input::Input(const std::string& path, Messages messages)
    : name_(file_name(path)),
      messages_(std::move(messages)),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"),
            std::fclose) {
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) cannot_read(name_);
  regular_ = path != "-" && S_ISREG(status.st_mode);
  if (!starts_with("\x1F\x8B")) return;
  inflater_ = make_inflater();
  packed_ = std::exchange(buffer_, {});
}

bool Input::is_ready(Clock::time_point deadline) const {
  if (regular_ || ended_ || replay_ || more_unpacked_ || !packed_.empty()) return true;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  pollfd request{fileno(file_.get()), POLLIN, 0};
  return poll(&request, 1, std::max(0, static_cast<int>(left.count()))) > 0;
}

bool Input::fill(std::size_t wanted) {
  if (ended_) return false;
  buffer_.erase(0, std::exchange(taken_, 0));
  if (replay_) {
    const std::size_t count = std::min(block_bytes, replay_->size() - replayed_);
    buffer_.resize(buffer_.size() + count);
    replay_->read(std::exchange(replayed_, replayed_ + count), std::span(buffer_).last(count));
    ended_ = count == 0;
  } else {
    std::string& to = converter_ ? encoded_ : buffer_;
    ended_ = !(inflater_ ? append_unpacked(to) : append_raw(to, regular_ ? wanted : block_bytes));
    if (converter_) convert(ended_);
  }
  return !ended_;
}

bool Input::append_raw(std::string& to, std::size_t most) {
  const std::size_t size = to.size();
  to.resize(size + most);
  const ssize_t got = TEMP_FAILURE_RETRY(read(fileno(file_.get()), &to[size], most));
  if (got < 0) cannot_read(name_);
  to.resize(size + got);
  return got > 0;
}

bool Input::append_unpacked(std::string& to) {
  const auto damaged = [&] {
    fail(Code::data, "{}: the gzip data is damaged or cut short", name_);
  };
  if (packed_.empty() && !more_unpacked_ && !append_raw(packed_, block_bytes)) {
    if (mid_member_) damaged();
    return false;
  }
  // Gzip allows zeros after its data, with which tapes and some disks fill their last block.
  if (!mid_member_) packed_.erase(0, packed_.find_first_not_of('\0'));
  if (!mid_member_ && packed_.empty()) return true;
  const std::size_t size = to.size();
  to.resize(size + block_bytes);
  z_stream& stream = *inflater_;
  stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
  stream.avail_in = packed_.size();
  stream.next_out = reinterpret_cast<Bytef*>(&to[size]);
  stream.avail_out = block_bytes;
  const int status = inflate(&stream, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) damaged();
  packed_.erase(0, packed_.size() - stream.avail_in);
  to.resize(to.size() - stream.avail_out);
  mid_member_ = status != Z_STREAM_END;
  more_unpacked_ = mid_member_ && stream.avail_out == 0;
  if (!mid_member_) inflateReset(&stream);  // Gzip files may be joined.
  return true;
}

std::string_view Input::peek(std::size_t count) {
  while (held().size() < count && !ended_) fill();
  return held().substr(0, count);
}

bool Input::starts_with(std::string_view prefix) {
  while (held().size() < prefix.size() && prefix.starts_with(held()) && !ended_) fill();
  return held().starts_with(prefix);
}

std::string_view Input::take(std::size_t count) {
  const std::string_view bytes = held().substr(0, count);
  taken_ += bytes.size();
  return bytes;
}

void Input::decode(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail(Code::option, "--encoding {} is unknown; `iconv -l` lists the names", quote(encoding));
  }
  converter_.reset(opened, iconv_close);
  encoding_ = encoding;
  encoded_ = take(std::string::npos);
  convert(ended_);
}

void Input::convert(bool last) {
  char* from = encoded_.data();
  std::size_t unread = encoded_.size();
  int error = E2BIG;
  while (error == E2BIG) {
    std::array<char, block_bytes> text{};
    char* to = text.data();
    std::size_t room = text.size();
    // Without input, iconv gives up any character that it has held back.
    char** source = last && unread == 0 ? nullptr : &from;
    const std::size_t result = iconv(converter_.get(), source, &unread, &to, &room);
    error = result == static_cast<std::size_t>(-1) ? errno : 0;
    buffer_.append(text.data(), to);
  }
  converted_ += encoded_.size() - unread;
  encoded_.erase(0, encoded_.size() - unread);
  // EINVAL: the block ends within a character.
  if (error != 0 && (error != EINVAL || last)) {
    fail(Code::data, "{}: byte {} is not {} text; give the right --encoding", name_, converted_ + 1,
         encoding_);
  }
}

void Input::replay(std::unique_ptr<Spool> spool) {
  file_.reset();
  replay_ = std::move(spool);
  ended_ = false;
}

}  // namespace gprelm::tables
