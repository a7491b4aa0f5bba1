#pragma once

#include <nanobind/nanobind.h>

namespace gprelm::python {

/// The command line's table readers and its rules for columns.
void bind_tables(nanobind::module_& module);

}  // namespace gprelm::python
