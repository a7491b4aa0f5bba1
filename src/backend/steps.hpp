// Operations whose work falls into independent items, written once for host and device code.
// `Backend::apply` calls a step on each of its `items()`. A table's rows are the matrices' columns.
// `item_values()` is about how many values an item computes, by which the CPU plans its threads.
#pragma once

#include <variant>

#include "backend/steps/effects.hpp"
#include "backend/steps/kernels.hpp"
#include "backend/steps/nodes.hpp"
#include "backend/steps/softmax.hpp"
#include "backend/steps/transform.hpp"

namespace gprelm::detail {

struct Step {
  std::variant<EffectStep, BoxStep, TreeStep, WarpStep, LocalSlopeStep, LogLossStep, SoftmaxStep,
               PointStep, KernelSlopeStep, UntransformStep>
      step;
};

}  // namespace gprelm::detail
