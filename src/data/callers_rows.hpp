// Rows as the caller gives them. The public functions pass them through these, so that the rest of
// the library can take strides at their word, and trust a source to repeat itself.
#pragma once

#include <cstdint>
#include <future>
#include <optional>

#include "backend/job.hpp"

namespace gprelm::detail {

inline Rows with_strides(const Rows& rows) {
  return {rows.x.with_strides(), rows.y.with_strides(), rows.weights.with_strides(),
          rows.groups.with_strides(), rows.times.with_strides()};
}

/// For a single pass.
class CallersSource : public Source {
 public:
  explicit CallersSource(Source& source) : source_(source) {}

  void rewind() override;
  std::optional<Rows> next() override;

 private:
  Source& source_;
};

/// For several passes. It throws at the end of one whose rows were not the first one's. Their
/// order and their chunks may differ, as a database's do.
class RepeatingSource final : public CallersSource {
 public:
  RepeatingSource(Job& job, Source& source) : CallersSource(source), job_(job) {}

  void rewind() override;
  std::optional<Rows> next() override;

 private:
  void start_checksum(const Rows& chunk);
  /// Before the source may reuse the chunk's memory.
  void finish_checksum();

  Job& job_;
  std::future<std::uint64_t> pending_;
  std::uint64_t checksum_ = 0;
  std::optional<std::uint64_t> first_checksum_;
};

[[noreturn]] void refuse_changed_source();

}  // namespace gprelm::detail
