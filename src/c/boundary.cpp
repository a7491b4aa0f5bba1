#include "c/boundary.hpp"

#include <fmt/ranges.h>

#include <new>

namespace gprelm::detail::c {
namespace {

thread_local std::string last_message;
thread_local const char* last_error = "";
thread_local std::string last_warnings;
constexpr Error::Place nowhere{"", -1, -1};
thread_local Error::Place last_place = nowhere;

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
    case Code::cancelled:
      return GPRELM_ERROR_CANCELLED;
  }
  return GPRELM_ERROR_OTHER;
}

gprelm_status out_of_memory() {
  last_error = "the host is out of memory";
  return GPRELM_ERROR_MEMORY;
}

}  // namespace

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
  last_place = nowhere;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return out_of_memory();
  try {
    last_message = error.what();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
  last_error = last_message.c_str();
  if (const auto* own = dynamic_cast<const Error*>(&error)) {
    last_place = own->place().value_or(nowhere);
    return status_of(own->code());
  }
  if (dynamic_cast<const SourceFailure*>(&error) != nullptr) return GPRELM_ERROR_SOURCE;
  const bool misuse = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
  return misuse ? GPRELM_ERROR_ARGUMENT : GPRELM_ERROR_OTHER;
}

void clear_error() noexcept {
  last_error = "";
  last_place = nowhere;
}

}  // namespace gprelm::detail::c

const char* gprelm_last_error() { return gprelm::detail::c::last_error; }
const char* gprelm_last_warnings() { return gprelm::detail::c::last_warnings.c_str(); }
const char* gprelm_last_error_table() { return gprelm::detail::c::last_place.table.data(); }
int64_t gprelm_last_error_row() { return gprelm::detail::c::last_place.row; }
int64_t gprelm_last_error_column() { return gprelm::detail::c::last_place.column; }
int32_t gprelm_version() { return GPRELM_VERSION; }
