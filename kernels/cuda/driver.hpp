// What only the driver's API can tell or do without creating a context.
#pragma once

#include <cstdint>

#include "gprelm/view.hpp"

struct CUctx_st;  // NOLINT(readability-identifier-naming)

namespace gprelm::detail::cuda {

// The runtime must have started, as it has once it has counted the devices.

/// Whether this process has the device's primary context, which is the one that the runtime uses.
bool has_context(int device);
Index total_memory(int device);

/// This thread's context, or null.
CUctx_st* current_context();
/// Null leaves the thread without one.
void set_current_context(CUctx_st* context) noexcept;
/// No other context, earlier or later, has the same number.
std::uint64_t current_context_id();

}  // namespace gprelm::detail::cuda
