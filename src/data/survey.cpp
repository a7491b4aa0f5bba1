#include "data/survey.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"
#include "data/encoding.hpp"
#include "data/schema.hpp"
#include "data/whole_table.hpp"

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

/// Takes off either end of some sorted values a *sentinel*: one value, such as -9999 for "unknown",
/// that is too common for clipping to remove, and lies far from all the others.
void drop_sentinels(std::vector<double>& values) {
  for (const bool lowest : {true, false}) {
    const auto same = std::ranges::equal_range(values, lowest ? values.front() : values.back());
    const std::span<const double> rest =
        lowest ? std::span(same.end(), values.end()) : std::span(values.begin(), same.begin());
    if (25 * same.size() < values.size() || rest.empty()) continue;
    const double gap = std::abs(same.front() - (lowest ? rest.front() : rest.back()));
    const double spread = rest[rest.size() - 1 - rest.size() / 20] - rest[rest.size() / 20];
    if (spread > 0 && gap > 4 * spread) values.erase(same.begin(), same.end());
  }
}

/// Standardises by the sample's values clipped to their central 90%, which outliers cannot move.
void make_robust(Column& column, const HostMatrix& sample, Index col) {
  std::vector<double> values;
  for (Index row = 0; row < sample.cols; ++row) {
    if (!std::isnan(sample(col, row))) values.push_back(sample(col, row));
  }
  if (values.empty() || !column.categories.empty()) return;
  std::ranges::sort(values);
  drop_sentinels(values);
  const Index count = std::ssize(values);
  const Index tail = (count + 9) / 20;
  const double low = values[tail];
  const double high = values[count - 1 - tail];
  for (double& value : values) value = std::clamp(value, low, high);
  const Moments core = moments_of(values);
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

Index sample_capacity(const SurveyPlan& plan, const Schema& schema) {
  const bool many_categories = std::ranges::any_of(schema.inputs, [](const Column& column) {
    return std::ssize(column.categories) > most_indicators_beside_effects;
  });
  const Index columns = std::ssize(schema.inputs) + std::ssize(schema.targets);
  const Index wanted = std::max(plan.tree_rows, many_categories ? plan.effect_rows : 0);
  return std::max(layer_sample_capacity(plan, schema),
                  std::min(wanted, bulk_values(Index{1} << 22, plan.memory) / columns));
}

}  // namespace

Index layer_sample_capacity(const SurveyPlan& plan, const Schema& schema) {
  if (plan.needs_every_row) return plan.sample_rows;
  // The sample will be encoded, each indicator taking a value of its own.
  Index encoded = std::ssize(target_terms(schema));
  for (const Column& column : schema.inputs) {
    const Index most = plan.effects ? most_indicators_beside_effects : most_inputs;
    encoded += std::clamp<Index>(std::ssize(column.categories), 1, most);
  }
  // No limit on memory takes calibration rows from a table of ordinary width.
  const Index values = std::max(bulk_values(Index{1} << 25, plan.memory), Index{1} << 20);
  constexpr Index fewest_rows = 48;
  return std::min(plan.sample_rows, std::max(values / encoded, fewest_rows));
}

void learn_scaling(Job& job, const SurveyPlan& plan, Survey& survey) {
  const bool grown = plan.layer == Layer::grown;
  survey.tail_scales.resize(survey.inputs.size());
  parallel_for(grown ? job.threads() : 1, std::ssize(survey.inputs), [&](Index col) {
    Column& column = survey.schema.inputs[col];
    column.missing = static_cast<Index>(survey.weights.count - survey.inputs[col].count);
    set_scaling(column, survey.inputs[col], grown ? Scale::standard : plan.scale, 0);
    if (!grown) return;
    make_robust(column, survey.sample.x, col);
    survey.tail_scales[col] = tail_scale(column, survey.inputs[col], survey.sample.x, col);
  });
  for (std::size_t col = 0; col < survey.targets.size(); ++col) {
    set_scaling(survey.schema.targets[col], survey.targets[col], plan.scale, 1);
  }
}

double deviation(const Moments& moments) {
  const double range = moments.high - moments.low;
  return range > 1e-140 ? std::sqrt(moments.squared_deviations / moments.count) : range;
}

void Surveyor::check_chunk(const Rows& chunk) {
  if (!sampler_) {
    survey_.schema = complete_schema(plan_.schema, chunk, plan_.effects);
    sampler_.emplace(sample_capacity(plan_, survey_.schema), plan_.seed);
    grouped_ = chunk.groups.data != nullptr;
    timed_ = chunk.times.data != nullptr;
  }
  check_shapes(chunk, survey_.schema);
  if (grouped_ != (chunk.groups.data != nullptr) || timed_ != (chunk.times.data != nullptr)) {
    fail(Code::data,
         "some chunks have groups or times and others do not; give them for all the rows");
  }
}

void Surveyor::sample(const Rows& rows) {
  Backend& home = job_.home_of(rows.x);
  // Groups and times make copies distinct, so then no row is common.
  if (!probe_ && !grouped_ && !timed_ && survey_.all_rows + rows.x.rows > sampler_->capacity()) {
    probe_.emplace(sampler_->finish(), plan_.seed);
  }
  if (probe_) probe_->add(home, rows);
  sampler_->add(home, rows);
}

Survey Surveyor::outlook(const Rows& chunk) {
  check_chunk(chunk);
  Survey result{.schema = survey_.schema,
                .all_rows = survey_.all_rows + chunk.x.rows,
                .tail_scales = {},
                .inputs = {},
                .targets = {},
                .sample = {}};
  result.weights = {static_cast<double>(result.all_rows), 1, 0, 1, 1};
  result.tail_scales.resize(result.schema.inputs.size());
  result.inputs.resize(result.schema.inputs.size(), result.weights);
  result.targets.resize(result.schema.targets.size(), result.weights);
  const Index sampled = std::min(result.all_rows, sample_capacity(plan_, result.schema));
  result.sample.x = result.sample.y = HostMatrix(0, sampled);
  result.sample.counts.assign(static_cast<std::size_t>(sampled), 1);
  result.sample.weights = result.sample.counts;
  return result;
}

void Surveyor::add(const Rows& chunk, std::string_view stage) {
  if (chunk.x.rows == 0 && chunk.y.rows == 0) return;
  check_chunk(chunk);
  const Schema& schema = survey_.schema;
  const bool travels = chunk.x.device != job_.backend().device() && chunk.x.device == host;
  const Index step_values = Index{1} << (travels ? 24 : 27);
  const Index step = std::max<Index>(step_values / (chunk.x.cols + chunk.y.cols), 1);
  for (Index start = 0; start < chunk.x.rows; start += step) {
    const Rows part = slice(chunk, start, std::min(step, chunk.x.rows - start));
    const std::optional<CopiedRows> copy = job_.copy_to_gpu(part);
    const Rows& rows = copy ? copy->rows : part;
    const Index first = survey_.all_rows;
    survey_.weights.merge(check_weights(job_, rows, first));
    merge(survey_.inputs, check_values(job_, rows.x, "x", schema.inputs,
                                       input_allowance(plan_.impute), rows.weights, first));
    merge(survey_.targets,
          check_values(job_, rows.y, "y", schema.targets, {}, rows.weights, first));
    check_groups_and_times(job_, rows, first);
    sample(rows);
    survey_.all_rows += rows.x.rows;
    if (!stage.empty()) report_progress(stage, survey_.all_rows, 0);
  }
}

Survey Surveyor::finish() {
  survey_.sample = sampler_->finish();
  if (probe_ && !survey_.sampled_whole()) survey_.recurring = probe_->finish();
  return std::move(survey_);
}

void merge(Survey& total, const Survey& other, const SurveyPlan& plan) {
  if (other.all_rows == 0) return;
  // A sample that is whole has had no probe, and may lose its common rows in the merge.
  const auto common = [](const Survey& of) {
    return of.weights.count == 0 ? Sample{}
                                 : common_rows(of.sample, of.recurring, of.weights.count);
  };
  total.recurring = merge(common(total), common(other), most_rows, plan.seed);
  total.all_rows += other.all_rows;
  total.weights.merge(other.weights);
  merge(total.inputs, other.inputs);
  merge(total.targets, other.targets);
  total.sample = merge(total.sample, other.sample, sample_capacity(plan, total.schema), plan.seed);
}

void require_rows(const Survey& survey) {
  if (survey.all_rows == 0) fail(Code::data, "there are no rows to fit");
  if (survey.weights.high < 1e-50) {
    fail(Code::data, "the largest row weight is {}; at least one must be 1e-50 or more",
         survey.weights.high);
  }
}

Survey unscaled_survey(Job& job, Source& source, const SurveyPlan& plan,
                       const std::function<void(const Survey&)>& foresee) {
  Surveyor surveyor(job, plan);
  source.rewind();
  Index foreseen = 0;
  while (const std::optional<Rows> chunk = source.next()) {
    if (foresee && chunk->x.device == host && chunk->x.rows > 0 &&
        chunk->x.rows >= 2 * foreseen - surveyor.so_far().all_rows) {
      const Survey outlook = surveyor.outlook(*chunk);
      foreseen = outlook.all_rows;
      foresee(outlook);
    }
    surveyor.add(*chunk, "reading");
  }
  return surveyor.so_far().all_rows > 0 ? surveyor.finish() : Survey{};
}

}  // namespace gprelm::detail
