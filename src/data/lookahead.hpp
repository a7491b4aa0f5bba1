#pragma once

#include <array>
#include <optional>

#include "backend/job.hpp"
#include "gprelm/schema.hpp"

namespace gprelm::detail {

/// A source that is read once, and whose first rows have been read already to see if there are
/// more.
class Lookahead final : public Source {
 public:
  /// Reads until more than `most` rows have come, and checks their shapes.
  Lookahead(Job& job, Source& source, const Schema& schema, Index most);

  /// All the rows, in host memory, unless they are more than that.
  [[nodiscard]] std::optional<Rows> whole() const;
  /// The first chunk that `next` will give. It has no rows if there is none.
  [[nodiscard]] Rows front() const;

  void rewind() override {}
  std::optional<Rows> next() override;

 private:
  [[nodiscard]] Rows copied() const;

  Source& source_;
  std::array<HostMatrix, 5> copy_;  ///< The views of `Rows`, for the chunks that were small.
  bool weighted_ = false;
  bool copy_given_ = false;
  std::optional<Rows> waiting_;  ///< The chunk that passed the limit.
  bool ended_ = false;
};

}  // namespace gprelm::detail
