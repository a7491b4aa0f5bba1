// Files that users may take for tables, and that no reader here can open.
#pragma once

#include "tables/read/input.hpp"

namespace gprelm::tables {

/// Throws, naming the format, if the first bytes are such a file's.
void refuse_container(Input& input);

/// The same for an input that is known not to be text, by marks that text could have too.
void refuse_binary_container(const Input& input);

}  // namespace gprelm::tables
