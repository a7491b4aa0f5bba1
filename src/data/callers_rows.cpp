#include "data/callers_rows.hpp"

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
  CallersSource::rewind();
  checksum_ = 0;
}

std::optional<Rows> RepeatingSource::next() {
  const std::optional<Rows> rows = CallersSource::next();
  if (!rows) {
    if (first_checksum_.value_or(checksum_) != checksum_) refuse_changed_source();
    first_checksum_ = checksum_;
  } else if (rows->x.rows > 0 && rows->x.cols > 0 && rows->y.cols > 0) {
    // The first pass refuses other shapes, with better words than there are here.
    check_shapes(*rows, rows->x.cols, rows->y.cols);
    checksum_ += job_.home_of(rows->x).checksum(*rows);
  }
  return rows;
}

void refuse_changed_source() {
  fail(Code::data, "the source gave other rows after it was rewound; it must repeat itself");
}

}  // namespace gprelm::detail
