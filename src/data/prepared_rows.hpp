// The caller's rows as a fit sees them. The later stages know nothing of what was changed here.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "backend/array.hpp"
#include "backend/job.hpp"
#include "data/sample.hpp"

namespace gprelm::detail {

struct Preparation {
  Transform transform = Transform::none;
  /// A smaller weight becomes 0. See fit/weights.hpp.
  double least_weight = 0;
  /// If this is above 0, rows that have times get a group for each stretch of time so long. Rows
  /// near in time are alike, and so are held out together.
  double time_block = 0;
  /// If this is set, the rows that it rejects get the weight 0. Its arguments may be NaN.
  std::function<bool(double group, double time)> takes{};
};

/// A `Preparation::time_block` that suits a sample's times.
double time_block_for(const Sample& sample);

double transformed(Transform transform, double value);

/// Only the narrow columns are ever changed, and that is done on the host.
class PreparedRows final : public Source {
 public:
  PreparedRows(Job& job, Source& source, Preparation preparation);

  void rewind() override;
  /// Throws at a target that the transform does not take.
  std::optional<Rows> next() override;

  /// How many rows of this pass have lost their weight for being below the least.
  [[nodiscard]] Index negligible_rows() const { return negligible_; }

 private:
  void prepare(Rows& rows);
  void transform_targets(Rows& rows, const HostMatrix& weights);
  [[nodiscard]] HostMatrix fetch_or_nan(const View& column, Index rows);
  /// A view of the values in the memory where `beside` lies. It lasts until the next chunk.
  View place(HostMatrix values, const View& beside);

  Job& job_;
  Source& source_;
  Preparation preparation_;
  std::optional<Rows> rest_;  ///< Of a chunk that is too long to prepare at once.
  std::vector<ConstArray> placed_;
  Index done_ = 0;
  Index negligible_ = 0;
};

}  // namespace gprelm::detail
