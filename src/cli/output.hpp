#pragma once

#include <zlib.h>

#include <array>
#include <csignal>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/atomic_file.hpp"

namespace gprelm::cli {

/// Puts off Ctrl-C and other requests to stop until it is destroyed. Whatever was created after
/// it, such as a draft file, is then cleaned up before the program ends.
class DeferredStop {
 public:
  DeferredStop();
  ~DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;

  /// Throws if a request is waiting.
  static void check();

 private:
  static constexpr std::array signals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  std::array<struct sigaction, signals.size()> earlier_{};
};

/// Standard output for "-", else a file that appears whole at `commit`, gzipped if named *.gz.
class Output {
 public:
  explicit Output(const std::string& path);

  void write(std::string_view bytes) {
    pending_.append(bytes);
    if (pending_.size() >= block) flush();
  }

  /// With the fewest digits that read back as the same number.
  void write(double value, char after);

  /// Passes on what has been written. Throws if a request to stop is waiting.
  void flush();

  void commit();

 private:
  static constexpr std::size_t block = std::size_t{1} << 16U;

  void compress(int mode);

  std::optional<DeferredStop> stop_;
  std::optional<detail::AtomicFile> file_;
  std::string pending_;
  z_stream stream_{};
  std::unique_ptr<z_stream, int (*)(z_streamp)> deflating_{nullptr, deflateEnd};
};

/// Writes to standard output, with any control characters escaped, or throws.
void print(std::string_view text);

/// Throws if writing `output` would destroy one of `inputs`.
void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs);

/// Throws if a file cannot be written there. Leaves nothing behind.
void check_writable(const std::string& path);

/// Whether the name ends so, in any letter case, before any ".gz".
bool has_extension(std::string_view path, std::string_view extension);

/// Text as a CSV field that a spreadsheet will not run as a formula.
std::string csv_field(std::string_view text);

}  // namespace gprelm::cli
