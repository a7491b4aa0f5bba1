// C's tables and sources, as the C++ API takes them.
#pragma once

#include <optional>
#include <string_view>

#include "gprelm/gprelm.h"
#include "gprelm/view.hpp"

namespace gprelm::detail::c {

View view_of(const gprelm_view& view, std::string_view name);
Rows rows_of(const gprelm_rows* rows);
Rows rows_of(const gprelm_chunk& chunk);

class CallbackSource final : public Source {
 public:
  explicit CallbackSource(const gprelm_source* source);

  void rewind() override;
  std::optional<Rows> next() override;

 private:
  gprelm_source source_;
};

}  // namespace gprelm::detail::c
