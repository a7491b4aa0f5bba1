// The time that `gprelm bench` compares a fit with. This header is not installed: it serves the
// command line, which is built with the library.
#pragma once

#include "gprelm/options.hpp"

namespace gprelm::timing {

/// The seconds that a device needs for the bare float64 Gram product H'H, where H is `rows` x
/// `cols` and already in its memory. It times a fraction of a second of that work, on every thread
/// that a fit would use, and scales it to `rows`. Both sizes must be positive. The device "auto"
/// means the CPU.
GPRELM_CXX_API double gram_seconds(Index rows, Index cols, const Compute& compute);

}  // namespace gprelm::timing
