// Operations on the caller's tables, on the calling thread.
#pragma once

#include "backend/backend.hpp"

namespace gprelm::detail::cpu {

/// Checks and summarises rows [first, last), which should fit the cache.
Scan scan_rows(const View& table, std::span<const Rule> rules, const View& weights, Index first,
               Index last);

/// `Backend::encode`.
void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out);

}  // namespace gprelm::detail::cpu
