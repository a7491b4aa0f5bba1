#pragma once

#include <zlib.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "tables/messages.hpp"
#include "tables/read/spool.hpp"

namespace gprelm::tables {

/// The bytes of a file, or of standard input for "-", unpacked if they are gzipped. Bytes from a
/// pipe can be used as soon as they arrive, which `gzread` would not allow.
class Input {
 public:
  using Clock = std::chrono::steady_clock;

  /// How long a pipe may keep back rows before those in hand go on without them.
  static constexpr std::chrono::milliseconds patience{100};
  static constexpr std::size_t block_bytes = std::size_t{1} << 16U;

  Input(const std::string& path, Messages messages);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] const Messages& messages() const { return messages_; }

  /// Whether opening `name()` again gives the same bytes.
  [[nodiscard]] bool is_plain_file() const { return regular_ && !inflater_; }

  /// What has been read but not taken. Views of it are valid until the next `fill`.
  [[nodiscard]] std::string_view held() const { return std::string_view(buffer_).substr(taken_); }
  [[nodiscard]] bool ended() const { return ended_; }

  /// Whether `fill` can go ahead without waiting, or can by the deadline.
  [[nodiscard]] bool is_ready(Clock::time_point deadline) const;

  /// Reads one more block, or from a plain file the bytes `wanted`. False at the end.
  bool fill(std::size_t wanted = block_bytes);

  /// The next `count` bytes, or fewer at the end. They stay held.
  std::string_view peek(std::size_t count);

  /// Reads no more than it needs to tell.
  bool starts_with(std::string_view prefix);

  /// Up to `count` of the bytes that are held.
  std::string_view take(std::size_t count);

  /// Turns all that is not yet taken from `encoding` into UTF-8.
  void decode(const std::string& encoding);

  /// After the end, goes on with these bytes.
  void replay(std::unique_ptr<Spool> spool);

 private:
  bool append_raw(std::string& to, std::size_t most);
  bool append_unpacked(std::string& to);
  void convert(bool last);

  std::string name_;
  Messages messages_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;  ///< Read only through its descriptor.
  bool regular_ = false;

  std::shared_ptr<z_stream> inflater_;
  std::string packed_;
  bool more_unpacked_ = false;  ///< Whether the inflater may have output without further input.
  bool mid_member_ = true;

  std::shared_ptr<void> converter_;
  std::string encoding_;
  std::string encoded_;
  std::size_t converted_ = 0;

  std::unique_ptr<Spool> replay_;
  std::size_t replayed_ = 0;

  std::string buffer_;
  std::size_t taken_ = 0;  ///< Bytes at the front of `buffer_`.
  bool ended_ = false;
};

}  // namespace gprelm::tables
