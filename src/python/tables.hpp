#pragma once

#include <nanobind/nanobind.h>

namespace gprelm::python {

/// The table reader's rules for columns of text, which a data frame's columns follow too.
void bind_tables(nanobind::module_& module);

}  // namespace gprelm::python
