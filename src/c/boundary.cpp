#include "c/boundary.hpp"

#include <fmt/ranges.h>

#include <new>

namespace gprelm::detail::c {
namespace {

thread_local std::string last_message;
thread_local const char* last_error = "";
thread_local std::string last_warnings;

gprelm_status status_of(Code code) {
  switch (code) {
    case Code::option:
      return GPRELM_ERROR_OPTION;
    case Code::data:
      return GPRELM_ERROR_DATA;
    case Code::file:
      return GPRELM_ERROR_FILE;
    case Code::memory:
      return GPRELM_ERROR_MEMORY;
    case Code::device:
      return GPRELM_ERROR_DEVICE;
    case Code::numerical:
      return GPRELM_ERROR_NUMERICAL;
    case Code::cancelled:  // C has no progress callback.
      break;
  }
  return GPRELM_ERROR_OTHER;
}

gprelm_status out_of_memory() {
  last_error = "the host is out of memory";
  return GPRELM_ERROR_MEMORY;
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
          .row_stride = packed ? view.cols : view.row_stride,
          .col_stride = packed ? 1 : view.col_stride,
          .type = view.type == GPRELM_FLOAT32 ? View::Type::float32 : View::Type::float64,
          .device = view.device == GPRELM_HOST ? host : view.device - GPRELM_CUDA};
}

Rows rows_of(const gprelm_rows* rows) {
  not_null(rows, "rows");
  return {view_of(rows->x, "x"), view_of(rows->y, "y"), view_of(rows->weights, "weights")};
}

void refuse_unknown(std::string_view what, std::string_view given,
                    std::span<const std::string_view> known) {
  fail(Code::option, "{} is \"{}\"; use one of {}", what, given, fmt::join(known, ", "));
}

std::string lines_of(const std::vector<std::string>& warnings) {
  std::string lines;
  for (const std::string& warning : warnings) lines.append(warning).append("\n");
  return lines;
}

void record_warnings(std::string lines) { last_warnings = std::move(lines); }

gprelm_status record_error(const std::exception& error) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return out_of_memory();
  try {
    last_message = error.what();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
  last_error = last_message.c_str();
  if (const auto* own = dynamic_cast<const Error*>(&error)) return status_of(own->code());
  const bool misuse = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
  return misuse ? GPRELM_ERROR_ARGUMENT : GPRELM_ERROR_OTHER;
}

void clear_records() noexcept {
  last_error = "";
  last_warnings.clear();
}

}  // namespace gprelm::detail::c

const char* gprelm_last_error() { return gprelm::detail::c::last_error; }
const char* gprelm_last_warnings() { return gprelm::detail::c::last_warnings.c_str(); }
