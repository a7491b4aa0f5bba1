#include "model/in_place.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "model/block_predictor.hpp"
#include "model/destination.hpp"
#include "model/parts.hpp"

namespace gprelm::detail {
namespace {

bool suits(const Request& request, const View& x, const Compute& compute) {
  return x.rows > 0 && x.device == host && request.outputs().device == host &&
         !request.wants_joint() && !request.model().has_kernel() &&
         (compute.device == "auto" || compute.device == "cpu") &&
         (compute.memory == 0 || (compute.memory > 0 && x.rows == 1)) && compute.threads >= 0 &&
         compute.threads <= cpu::most_threads;
}

/// Whether no value calls for an error or a warning.
bool are_ordinary(const Predictor::Prepared& model, const View& x) {
  for (Index row = 0; row < x.rows; ++row) {
    for (Index col = 0; col < x.cols; ++col) {
      const double value = element(x, row, col);
      if (!model.rules[col].allows(value) || (std::isnan(value) && model.had_gaps(0, col) == 0))
        return false;
    }
  }
  return true;
}

/// What one thread needs to predict blocks of rows.
class Lane {
 public:
  /// Its blocks have at most so many rows, and fewer if they would outgrow the cache.
  Lane(const Request& request, Index most_rows)
      : model_(request.model()),
        predictor_{.request = request,
                   .posterior = request.needs_sketch() ? model_.sketch() : model_.posterior,
                   .terms = model_.network.inputs.data(),
                   .noise_model = model_.prepared->noise_model.view(),
                   .novelty_bounds = model_.calibration.novelty_bounds.view(),
                   .had_gaps = model_.prepared->had_gaps.view()},
        height_(1 + FeatureMap::fill_height(model_.network) + predictor_.height()),
        rows_(std::min(most_rows, Pass::most_cpu_rows(height_, 0))),
        memory_((Block::room(height_, rows_) + request.quantile_count() * model_.outputs()) *
                    bytes_per_value +
                model_.outputs() * Index{sizeof(OutputUnits)}) {
    const Index count = request.quantile_count();
    const Matrix quantiles{memory_.as<double>() + Block::room(height_, rows_), count,
                           model_.outputs(), count};
    request.find_quantiles(quantiles);
    auto* units = reinterpret_cast<OutputUnits*>(quantiles.data + quantiles.size());
    request.find_units({units, static_cast<std::size_t>(model_.outputs())});
    predictor_.quantiles = quantiles;
    predictor_.units = units;
  }

  [[nodiscard]] Index block_rows() const { return rows_; }

  /// Returns the number of novel rows.
  Index predict(const View& x, const Results& out) const {  // NOLINT(modernize-use-nodiscard)
    Block block{cpu::serial(), x.rows, memory_.as<double>()};
    const Matrix novel = block.take(1);
    std::fill_n(novel.data, x.rows, 0.0);
    model_.prepared->map.fill({.x = x}, block);
    predictor_.run(model_.prepared->map, block, x, out, novel);
    return static_cast<Index>(std::accumulate(novel.data, novel.data + x.rows, 0.0));
  }

 private:
  const Predictor& model_;
  BlockPredictor predictor_;
  Index height_;
  Index rows_;
  cpu::Scratch memory_;
};

std::optional<Index> predict_batch(const Request& request, const View& x, const Compute& compute,
                                   const Results& out) {
  const Workload workload = request.workload(x);
  const int most_useful = useful_threads(cpu::most_threads, workload.float64_flops);
  const ProcessorLoan processors(most_useful == 1 ? 1 : compute.threads);
  int threads = 1;
  if (most_useful > 1)
    threads =
        std::min(most_useful, compute.threads == 0 ? cpu::default_threads() : compute.threads);
  if (processors.confined() || (compute.device == "auto" && gpu_may_gain(workload, threads)))
    return std::nullopt;

  std::atomic<bool> ordinary = true;
  parallel_strips(threads, x.rows, 30 * static_cast<double>(x.rows * x.cols),
                  [&](Index first, Index count) {
                    if (!are_ordinary(*request.model().prepared, x.slice(first, count)))
                      ordinary = false;
                  });
  if (!ordinary) return std::nullopt;

  report_progress("predicting", 0, x.rows);
  if (request.needs_sketch()) static_cast<void>(request.model().sketch());  // Once for all threads.
  const Index most_rows = std::min(cpu::serial().block_rows(), ceil_div(x.rows, threads));
  const Index blocks_a_report = blocks_in_a_second(request.row_flops());
  std::atomic<Index> taken = 0;
  std::atomic<Index> novel = 0;
  run_workers(static_cast<int>(ceil_div(std::min(x.rows, threads * most_rows), most_rows)),
              [&](int /*worker*/) {
                const Lane lane(request, most_rows);
                Index blocks = 1;
                for (Index first = 0; (first = taken.fetch_add(lane.block_rows())) < x.rows;) {
                  if (blocks++ % blocks_a_report == 0) report_progress("predicting", first, x.rows);
                  heed_cancellation();
                  const Index count = std::min(lane.block_rows(), x.rows - first);
                  novel += lane.predict(x.slice(first, count), out.col_range(first, count));
                }
              });
  return novel.load();
}

}  // namespace

std::optional<Index> predict_in_place(const Request& request, const View& x,
                                      const Compute& compute) {
  if (!suits(request, x, compute)) return std::nullopt;
  const Results out = request.results(
      [&](auto array, std::string_view /*name*/) { return row_to_a_column(array, x.rows); });
  if (x.rows > 1) return predict_batch(request, x, compute, out);
  if (!are_ordinary(*request.model().prepared, x)) return std::nullopt;
  return Lane(request, 1).predict(x, out);
}

}  // namespace gprelm::detail
