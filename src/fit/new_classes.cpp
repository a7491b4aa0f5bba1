#include "fit/new_classes.hpp"

#include <algorithm>

#include "data/whole_table.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/laplace.hpp"

namespace gprelm::detail {

NewClassRows::NewClassRows(Job& job, const Predictor& predictor, const TrainingState& training,
                           Precision precision)
    : job_(job),
      predictor_(predictor),
      grouped_(training.recipe.structure.any()),
      may_round_(precision == Precision::fast ||
                 (precision == Precision::automatic && training.gram_factor.rounded.coarsest)),
      // Larger batches come nearer to one fit. These keep their features, and the rows within 128
      // MiB.
      batch_rows_(std::min(SourceLogLoss::most_kept_rows(predictor.network),
                           (Index{1} << 24) / (predictor.inputs() + 2))) {}

/// A Gaussian is furthest from the true posterior where the rows are few. But then the model has
/// kept them all, and they can join the first batch in its place.
void NewClassRows::add_earlier(const TrainingState& model, double forget) {
  if (model.rows.all_kept()) {
    Sample kept = model.rows.kept.rows;
    kept.forget(forget);
    return add(kept.rows(), {});
  }
  so_far_ = reweighted(model.gram_factor, forget);
  // The prior is not forgotten.
  if (so_far_.ridge < noise()) so_far_ = solve_factor(job_.cpu(), so_far_, noise()).gram_factor;
}

void NewClassRows::add(const Rows& rows, const Moments& /*weights*/) {
  for (Index first = 0; first < rows.x.rows;) {
    const Rows part = slice(rows, first, std::min(batch_rows_ - x_.cols, rows.x.rows - first));
    append_columns(job_.fetch(part.x), x_);
    append_columns(job_.fetch(part.y), y_);
    append_columns(job_.fetch_weights(part), weights_);
    append_columns(
        part.groups.data == nullptr ? HostMatrix(1, part.x.rows, NAN) : job_.fetch(part.groups),
        groups_);
    first += part.x.rows;
    if (x_.cols == batch_rows_) fit_batch();
  }
}

void NewClassRows::fit_batch() {
  const Rows rows{x_.table(), y_.table(), weights_.table(), grouped_ ? groups_.table() : View{}};
  const Moments weights = summarise(rows.weights, rows.weights, 0, 0, x_.cols, 1);
  if (weights.count > 0) {
    const Network& network = predictor_.network;
    const ConstArray start = so_far_.factor.empty()
                                 ? predictor_.posterior.coefficients
                                 : back_substitute(job_.cpu(), so_far_).coefficients;
    const auto width = static_cast<double>(network.width());
    job_.run({width * width * (static_cast<double>(x_.cols) + width)}, [&] {
      WholeTable source(rows);
      SourceLogLoss loss(job_, network, source, {x_.cols, weights, may_round_, "fitting"});
      so_far_ = laplace_factor(job_, loss, so_far_, noise(), start);
    });
  }
  x_ = y_ = weights_ = groups_ = {};
}

std::vector<GramFactor> NewClassRows::gram_factors() {
  if (x_.cols > 0) fit_batch();
  return {so_far_};
}

}  // namespace gprelm::detail
