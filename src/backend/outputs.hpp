// The arguments of the operations that finish a prediction.
#pragma once

namespace gprelm::detail {

struct HeadBlock {};
struct OutputBlock {};

}  // namespace gprelm::detail
