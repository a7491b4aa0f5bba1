#include "c/rows.hpp"

#include "c/boundary.hpp"

namespace gprelm::detail::c {
namespace {

int unless_failed(int result, std::string_view function) {
  if (result < 0) throw SourceFailure(fmt::format("the source's {} returned {}", function, result));
  return result;
}

}  // namespace

View view_of(const gprelm_view& view, std::string_view name) {
  if (view.type != GPRELM_FLOAT64 && view.type != GPRELM_FLOAT32) {
    refuse("{} has type {}; use GPRELM_FLOAT64 or GPRELM_FLOAT32", name, view.type);
  }
  if (view.device < GPRELM_HOST) {
    refuse("{} has device {}; use GPRELM_HOST, or GPRELM_CUDA plus a number", name, view.device);
  }
  // A stride left out by mistake would repeat one row or column, and give a wrong result quietly.
  const bool packed = view.row_stride == 0 && view.col_stride == 0;
  if (!packed &&
      ((view.row_stride == 0 && view.rows > 1) || (view.col_stride == 0 && view.cols > 1))) {
    fail(Code::data, "{} has strides {} and {}; set both, or neither", name, view.row_stride,
         view.col_stride);
  }
  return {.data = view.data,
          .rows = view.rows,
          .cols = view.cols,
          .row_stride = view.row_stride,
          .col_stride = view.col_stride,
          .type = view.type == GPRELM_FLOAT32 ? View::Type::float32 : View::Type::float64,
          .device = view.device == GPRELM_HOST ? host : view.device - GPRELM_CUDA};
}

Rows rows_of(const gprelm_rows* rows) {
  not_null(rows, "rows");
  return {view_of(rows->x, "x"), view_of(rows->y, "y"), view_of(rows->weights, "weights")};
}

Rows rows_of(const gprelm_chunk& chunk) {
  Rows rows = rows_of(&chunk.rows);
  rows.groups = view_of(chunk.groups, "groups");
  rows.times = view_of(chunk.times, "times");
  return rows;
}

CallbackSource::CallbackSource(const gprelm_source* source) : source_(*not_null(source, "source")) {
  not_null(source_.rewind, "the source's rewind");
  not_null(source_.next, "the source's next");
}

void CallbackSource::rewind() { unless_failed(source_.rewind(source_.user), "rewind"); }

std::optional<Rows> CallbackSource::next() {
  gprelm_chunk chunk{};
  if (unless_failed(source_.next(source_.user, &chunk), "next") == 0) return std::nullopt;
  return rows_of(chunk);
}

}  // namespace gprelm::detail::c
