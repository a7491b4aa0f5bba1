// The one loop over rows: it makes their features a block at a time, so H never exists whole.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/job.hpp"
#include "data/whole_table.hpp"
#include "features/feature_map.hpp"

namespace gprelm::detail {

class Pass {
 public:
  struct Needs {
    Index spare_rows = 0;    ///< What the body will `Block::take`.
    double lane_values = 0;  ///< What the caller will allocate for each lane.
    Depth depth = Depth::features;
    Index block_scale = 1;  ///< Blocks have so many times the back end's usual rows.
  };

  /// Beyond its cache, a processor gains nothing from more of a wide table's rows in a block.
  [[nodiscard]] static Index most_cpu_rows(Index row_values, Index memory_limit) {
    return std::max<Index>(bulk_values(Index{1} << 21, memory_limit) / row_values, 16);
  }

  /// Plans the blocks for so many rows, and allocates them.
  Pass(Job& job, const Network& network, Index rows, Needs needs);

  /// Blocks come with slots from 0 to lanes() - 1.
  [[nodiscard]] int lanes() const { return static_cast<int>(buffers_.size()); }
  /// The most rows in a block.
  [[nodiscard]] Index block_rows() const { return block_rows_; }
  [[nodiscard]] const FeatureMap& map() const { return *map_; }

  /// Runs `body` on every block. It reports progress if `stage` is not empty.
  void run(Source& source, std::string_view stage, const std::function<void(const Block&)>& body);

 private:
  void check_unchanged(const Rows& chunk, Index done) const;

  Job& job_;
  const Network& network_;
  Index rows_;
  Depth depth_;
  Index block_rows_ = 0;
  std::optional<FeatureMap> map_;
  std::vector<Array> buffers_;
};

/// `Block::both` of all the rows.
Array collect(Job& job, const Network& network, Source& source, Index rows,
              std::string_view stage = {});

}  // namespace gprelm::detail
