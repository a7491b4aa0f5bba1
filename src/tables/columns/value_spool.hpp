#pragma once

#include <cstddef>
#include <future>
#include <span>
#include <vector>

#include "tables/read/spool.hpp"

namespace gprelm::tables {

/// Numbers kept for later, which are written while the next ones are parsed.
///
/// To give a growing file fresh memory can take the system longer than it takes us to parse, and it
/// lets only one thread write to a file at a time. So several files take turns.
class ValueSpool {
 public:
  explicit ValueSpool(int threads);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Takes the values, and leaves an empty vector that has room for the next. A failure to write
  /// may be thrown by a later call, or by `flush`.
  void append(std::vector<double>& values);
  /// Waits until all is written, and frees the buffers.
  void flush();

  /// Fills `values` from what was flushed, starting at value number `first`.
  void read(std::size_t first, std::span<double> values) const;

 private:
  struct Writer {
    Spool file;
    std::vector<double> outgoing;
    std::future<void> writing;  ///< Last, so that it ends before what it uses.
  };

  /// What one `append` brought. Piece n is with writer n modulo their number.
  struct Piece {
    std::size_t end;     ///< The number of values in it and in all before.
    std::size_t offset;  ///< In the writer's file.
  };

  std::vector<Writer> writers_;
  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

}  // namespace gprelm::tables
