#include "fit/new_process_rows.hpp"

#include <utility>

#include "fit/process_nodes.hpp"

namespace gprelm::detail {

NewProcessRows::NewProcessRows(Job& job, Predictor predictor, TrainingState training,
                               Precision precision, Index earlier_rows, double earlier_weight)
    : job_(job),
      predictor_(std::move(predictor)),
      training_(std::move(training)),
      precision_(precision),
      earlier_rows_(earlier_rows),
      earlier_weight_(earlier_weight) {}

void NewProcessRows::add(const Rows& rows, const Moments& weights) {
  constexpr Index most_held_back = 8192;
  if (held_back_.size() + rows.x.rows <= most_held_back) {
    return held_back_.append(fetch_rows(job_, rows));
  }
  if (!sums_ && training_.rows.all_kept()) {
    predictor_.network = with_standing_nodes(predictor_.network);
    training_.gram_factor = {};  // Any rounding that it had was for other nodes.
  }
  if (!sums_)
    sums_.emplace(job_, predictor_, training_, precision_, earlier_rows_, earlier_weight_);
  sums_->add(rows, weights);
}

}  // namespace gprelm::detail
