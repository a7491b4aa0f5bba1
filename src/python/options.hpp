#pragma once

#include <nanobind/nanobind.h>

namespace gprelm::python {

/// Adds a class for each struct of options, whose fields are set by their names in the table.
void bind_options(nanobind::module_& module);

}  // namespace gprelm::python
