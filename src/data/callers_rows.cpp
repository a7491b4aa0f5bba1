#include "data/callers_rows.hpp"

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"

namespace gprelm::detail {

void CallersSource::rewind() {
  Call::outside([&] { source_.rewind(); });
}

std::optional<Rows> CallersSource::next() {
  heed_cancellation();
  const std::optional<Rows> rows = Call::outside([&] { return source_.next(); });
  return rows ? std::optional(with_strides(*rows)) : std::nullopt;
}

void RepeatingSource::rewind() {
  finish_checksum();
  CallersSource::rewind();
  checksum_ = 0;
}

std::optional<Rows> RepeatingSource::next() {
  finish_checksum();
  const std::optional<Rows> rows = CallersSource::next();
  if (!rows) {
    if (first_checksum_.value_or(checksum_) != checksum_) refuse_changed_source();
    first_checksum_ = checksum_;
  } else if (rows->x.rows > 0 && rows->x.cols > 0 && rows->y.cols > 0) {
    // The first pass refuses other shapes, with better words than there are here.
    check_shapes(*rows, rows->x.cols, rows->y.cols);
    start_checksum(*rows);
  }
  return rows;
}

void RepeatingSource::start_checksum(const Rows& chunk) {
  // A GPU would stand idle while the host summed a large chunk, so half the threads do that while
  // the others feed it.
  constexpr Index fewest_values = Index{1} << 17;
  const int threads = job_.threads() / 2;
  if (chunk.x.device != host || job_.backend().device() == host || threads == 0 ||
      chunk.x.rows * chunk.x.cols < fewest_values || !has_room_for_thread()) {
    checksum_ += job_.home_of(chunk.x).checksum(chunk);
    return;
  }
  // It is deferred if the system refuses a thread.
  pending_ = std::async(std::launch::async | std::launch::deferred,
                        [chunk, threads, call = Call::current] {
                          use_thread_variables();
                          Call::current = call;
                          return cpu::open(threads)->checksum(chunk);
                        });
}

void RepeatingSource::finish_checksum() {
  if (pending_.valid()) checksum_ += pending_.get();
}

void refuse_changed_source() {
  fail(Code::data, "the source gave other rows after it was rewound; it must repeat itself");
}

}  // namespace gprelm::detail
