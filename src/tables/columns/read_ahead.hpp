#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <future>
#include <optional>
#include <utility>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::tables {

/// Reads the next chunk of rows on a thread of its own, while the caller works on this one. Declare
/// it after whatever its function uses, so that it stops first.
class ReadAhead {
 public:
  /// Puts a chunk in the buffer and gives its views, or nothing at the end.
  using Read = std::function<std::optional<Rows>(std::vector<double>& buffer)>;

  explicit ReadAhead(Read read) : read_(std::move(read)) {}

  /// Valid until the next call. Throws what reading the chunk threw.
  std::optional<Rows> next() {
    if (!coming_.valid()) start();
    const std::optional<Rows> rows = coming_.get();
    if (rows) start();
    return rows;
  }

  /// After the end: frees the buffers.
  void release() { buffers_ = {}; }

  /// Waits for the thread, and drops its chunk.
  void stop() { coming_ = {}; }

 private:
  void start() {
    // If the system refuses a thread, the chunk is read when it is asked for.
    coming_ = std::async(std::launch::async | std::launch::deferred, std::cref(read_),
                         std::ref(buffers_[turn_++ % 2]));
  }

  Read read_;
  std::array<std::vector<double>, 2> buffers_;
  std::size_t turn_ = 0;
  std::future<std::optional<Rows>> coming_;
};

}  // namespace gprelm::tables
