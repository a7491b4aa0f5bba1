#include "c/boundary.hpp"

#include <fmt/ranges.h>

#include <new>

namespace gprelm::detail::c {
namespace {

struct Texts {
  std::string error;
  std::string warnings;
};

/// Null until the thread has something to say. A host may call the library from an exit handler,
/// after its thread's own objects are destroyed. This is then null again, and what it gets stays.
thread_local Texts* texts = nullptr;

Texts& own_texts() {
  struct Release {
    ~Release() { delete std::exchange(texts, nullptr); }
  };
  static thread_local const Release at_end_of_thread;
  if (texts == nullptr) texts = new Texts;
  return *texts;
}

thread_local const char* last_error = "";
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

void record_warnings(std::string lines) {
  if (texts != nullptr || !lines.empty()) own_texts().warnings = std::move(lines);
}

gprelm_status record_error(const std::exception& error) noexcept {
  last_place = nowhere;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return out_of_memory();
  try {
    last_error = own_texts().error.assign(error.what()).c_str();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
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
const char* gprelm_last_warnings() {
  using gprelm::detail::c::texts;
  return texts == nullptr ? "" : texts->warnings.c_str();
}
const char* gprelm_last_error_table() { return gprelm::detail::c::last_place.table.data(); }
int64_t gprelm_last_error_row() { return gprelm::detail::c::last_place.row; }
int64_t gprelm_last_error_column() { return gprelm::detail::c::last_place.column; }
int32_t gprelm_version() { return GPRELM_VERSION; }
