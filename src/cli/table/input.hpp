#pragma once

#include <zlib.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace gprelm::cli {

/// The bytes of a file, or of standard input for "-", unpacked if they are gzipped.
class Input {
 public:
  /// Bytes that live as long as `owner`.
  struct Contents {
    std::string_view bytes{};
    std::shared_ptr<const void> owner{};
  };

  explicit Input(const std::string& path);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The next `count` bytes, or fewer at the end. They stay unread.
  std::string_view peek(std::size_t count);

  /// Reads what `peek` would show. Like that, it is valid until the next call.
  std::string_view take(std::size_t count);

  /// Turns what is unread from `encoding` into UTF-8.
  void decode(const std::string& encoding);

  /// Everything, before any `take`. A plain file is mapped.
  Contents contents();

 private:
  std::string name_;
  int descriptor_;  ///< Owned by `file_`.
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string buffer_;
  std::size_t taken_ = 0;  ///< Bytes at the front of `buffer_`.
  bool ended_ = false;
};

}  // namespace gprelm::cli
