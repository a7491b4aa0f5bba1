#include "fit/survey.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backend/parallel.hpp"
#include "checks.hpp"
#include "encoding.hpp"
#include "fail.hpp"
#include "fit/settings.hpp"
#include "pass.hpp"

namespace gprelm::detail {
namespace {

void merge(std::vector<Moments>& total, const std::vector<Moments>& part) {
  total.resize(part.size());
  for (std::size_t col = 0; col < part.size(); ++col) total[col].merge(part[col]);
}

/// Whether the values differ by enough to divide by.
bool varies(const Moments& moments) { return moments.high - moments.low > 1e-200; }

/// `constant_scale` is the scale of a column that does not vary.
void set_scaling(Column& column, const Moments& moments, Scale scale, double constant_scale) {
  column.fill = moments.mean;
  if (scale == Scale::none || !column.categories.empty()) return;
  const bool standard = scale == Scale::standard;
  column.offset = standard && varies(moments) ? moments.mean : moments.low;
  column.scale = constant_scale;
  if (varies(moments)) column.scale = standard ? deviation(moments) : moments.high - moments.low;
}

/// Standardises by the sample's values clipped to their central 90%, which outliers cannot move.
void make_robust(Column& column, const HostMatrix& sample, Index col) {
  std::vector<double> values;
  for (Index row = 0; row < sample.cols; ++row) {
    if (!std::isnan(sample(col, row))) values.push_back(sample(col, row));
  }
  if (values.empty() || !column.categories.empty()) return;
  const Index count = std::ssize(values);
  const Index tail = (count + 9) / 20;
  std::ranges::sort(values);
  const double low = values[tail];
  const double high = values[count - 1 - tail];
  for (double& value : values) value = std::clamp(value, low, high);
  const Moments core = summarise(View::row_major(values.data(), count, 1), {}, 0, 0, count, 1);
  if (!varies(core)) return;
  column.offset = core.mean;
  column.scale = deviation(core);
}

/// What takes a column with a long tail, not just a stray value or two, into the squashed ones'
/// range. 0 for any other column.
double tail_scale(const Column& column, const Moments& moments, const HostMatrix& sample,
                  Index col) {
  Index far = 0;
  for (Index row = 0; row < sample.cols; ++row) {
    far += std::abs(sample(col, row) - column.offset) > 12 * column.scale ? 1 : 0;
  }
  if (far < std::max<Index>(3, sample.cols / 500) || column.scale == 0 ||
      !column.categories.empty())
    return 0;
  return std::max(moments.high - column.offset, column.offset - moments.low) / Term::reach;
}

void learn_scaling(Job& job, const FitOptions& options, Survey& survey) {
  const bool grown = options.layer == Layer::grown;
  survey.tail_scales.resize(survey.inputs.size());
  parallel_for(grown ? job.threads() : 1, std::ssize(survey.inputs), [&](Index col) {
    Column& column = survey.schema.inputs[col];
    column.missing = static_cast<Index>(survey.weights.count - survey.inputs[col].count);
    set_scaling(column, survey.inputs[col], grown ? Scale::standard : *options.scale, 0);
    if (!grown) return;
    make_robust(column, survey.sample.x, col);
    survey.tail_scales[col] = tail_scale(column, survey.inputs[col], survey.sample.x, col);
  });
  for (std::size_t col = 0; col < survey.targets.size(); ++col) {
    set_scaling(survey.schema.targets[col], survey.targets[col], *options.scale, 1);
  }
}

}  // namespace

double deviation(const Moments& moments) {
  const double range = moments.high - moments.low;
  return range > 1e-140 ? std::sqrt(moments.spread / moments.count) : range;
}

Survey survey(Job& job, Source& source, const FitOptions& options, Index capacity) {
  Survey result;
  std::optional<Sampler> sampler;
  source.rewind();
  while (const std::optional<Rows> chunk = source.next()) {
    if (chunk->x.rows == 0 && chunk->y.rows == 0) continue;
    if (!sampler) result.schema = complete_schema(options.schema, *chunk);
    check_shapes(*chunk, result.schema);
    const Index row_values = chunk->x.cols + chunk->y.cols;
    if (!sampler) {
      // The sample will be encoded, each category taking a value of its own.
      const auto encoded = std::ssize(input_terms(result.schema, *options.layer, {})) +
                           std::ssize(target_terms(result.schema));
      sampler.emplace(std::min(capacity, (Index{1} << 25) / encoded), options.seed);
    }
    const Index step = std::max<Index>((Index{1} << 27) / row_values, 1);
    for (Index start = 0; start < chunk->x.rows; start += step) {
      const Rows rows = slice(*chunk, start, std::min(step, chunk->x.rows - start));
      const Index first = result.all_rows;
      result.weights.merge(check_weights(job, rows, first));
      merge(result.inputs,
            check_values(job, rows.x, result.schema.inputs,
                         {.missing = options.impute, .unknown_code = true}, rows.weights, first));
      merge(result.targets,
            check_values(job, rows.y, result.schema.targets, {}, rows.weights, first));
      sampler->add(job.home_of(rows.x), rows);
      result.all_rows += rows.x.rows;
      job.report("reading", result.all_rows, 0);
    }
  }
  if (result.all_rows == 0) fail(Code::data, "there are no rows to fit");
  if (result.weights.high < 1e-50) {
    fail(Code::data, "the largest row weight is {}; at least one must be 1e-50 or more",
         result.weights.high);
  }
  result.sample = sampler->finish();
  learn_scaling(job, options, result);
  return result;
}

}  // namespace gprelm::detail
