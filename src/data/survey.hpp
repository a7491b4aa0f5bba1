// A fit's first pass: it checks every value, and learns the scaling and a bounded sample.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "backend/job.hpp"
#include "data/common_rows.hpp"
#include "data/sample.hpp"

namespace gprelm::detail {

/// What a survey is asked for.
struct SurveyPlan {
  Schema schema;  ///< As the caller gave it.
  bool impute = false;
  std::uint64_t seed = 0;
  Layer layer = Layer::grown;  ///< It decides how the inputs are scaled and encoded.
  Scale scale = Scale::standard;
  /// The most rows in the sample. A wide table gets fewer, to bound the sample's memory, unless
  /// the fit `needs_every_row`.
  Index sample_rows = 0;
  bool needs_every_row = false;
  bool effects = false;  ///< Whether categories are encoded by their effects.
  /// What is cross-fitted gains from more rows than the layer does. Trees get up to the first of
  /// these,
  /// and the effects of many categories up to the second.
  Index tree_rows = 0;
  Index effect_rows = 0;
  Index memory = 0;  ///< As in `Compute`.
};

struct Survey {
  Schema schema;                    ///< With its scaling and fill values.
  Index all_rows = 0;               ///< Those of weight 0 too; nothing else here counts them.
  std::vector<double> tail_scales;  ///< See `input_terms`.
  Moments weights{};
  std::vector<Moments> inputs;
  std::vector<Moments> targets;
  Sample sample;
  /// How many of the sample's rows, from the first, may not shape the layer. A later stage sets it.
  Index held_out = 0;
  /// The sample as it was, if that stage had to cut it down; see `SurveyPlan::effect_rows`.
  Sample larger_sample{};
  /// Rows that recur, and that the sample may have missed. Their counts are estimates.
  Sample recurring{};

  [[nodiscard]] const Sample& largest_sample() const {
    return larger_sample.size() > 0 ? larger_sample : sample;
  }
  [[nodiscard]] double total_weight() const { return weights.count * weights.mean; }
  [[nodiscard]] bool has_gaps() const {
    return std::ranges::any_of(inputs, [&](const Moments& m) { return m.count < weights.count; });
  }
  /// Whether the sample has every row.
  [[nodiscard]] bool sampled_whole() const { return sample.total_count() == weights.count; }
  /// The rows, less the copies among them, judging by the sample.
  [[nodiscard]] double observations() const {
    return weights.count * sample.total_observations() / sample.total_count();
  }
};

/// The most rows in the sample that shapes a layer.
Index layer_sample_capacity(const SurveyPlan& plan, const Schema& schema);

/// The standard deviation, or the range where the squares have underflowed.
double deviation(const Moments& moments);

/// Takes rows a chunk at a time.
class Surveyor {
 public:
  Surveyor(Job& job, const SurveyPlan& plan) : job_(job), plan_(plan) {}

  /// The survey's sizes as they may be once the chunk is added: enough to estimate a fit's work,
  /// with no values. It checks the chunk's shapes.
  Survey outlook(const Rows& chunk);
  /// Checks and counts the chunk, on the job's GPU if it has one. It reports progress if `stage` is
  /// not empty.
  void add(const Rows& chunk, std::string_view stage = {});
  /// Without its sample.
  [[nodiscard]] const Survey& so_far() const { return survey_; }
  /// Without scaling. There must have been a row.
  Survey finish();

 private:
  void check_chunk(const Rows& chunk);
  void sample(const Rows& rows);

  Job& job_;
  const SurveyPlan& plan_;
  Survey survey_;
  std::optional<Sampler> sampler_;
  std::optional<CommonRowProbe> probe_;
  bool grouped_ = false;
  bool timed_ = false;
};

/// Adds the survey of other rows. Neither has its scaling yet, and `total` has its schema.
void merge(Survey& total, const Survey& other, const SurveyPlan& plan);

/// Throws unless some row had a weight to speak of.
void require_rows(const Survey& survey);

/// Sets the schema's scaling and fill values, and the tail scales.
void learn_scaling(Job& job, const SurveyPlan& plan, Survey& survey);

/// A whole source's survey without its scaling, which is empty if there are no rows. Each time that
/// the host rows have doubled, and before the newest are read, `foresee` gets the outlook.
Survey unscaled_survey(Job& job, Source& source, const SurveyPlan& plan,
                       const std::function<void(const Survey&)>& foresee);

}  // namespace gprelm::detail
