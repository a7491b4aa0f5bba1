// A small file that only predicts.

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "features/kernel_group.hpp"
#include "model/contributions.hpp"
#include "model/file/packing.hpp"
#include "model/file/write.hpp"
#include "model/model.hpp"

namespace gprelm {
namespace detail {
namespace {

/// For `pack`: as coarse as leaves the bounds within 1e-4 of the targets' deviation. An error in
/// the leverage moves a bound in proportion to the interval's width, so the widest decides.
double precision_for(const Model& model) {
  constexpr double coarsest = 0x1p-10;
  constexpr double finest = 0x1p-20;
  const Predictor& predictor = predictor_of(model);
  if (!has_noise_model(predictor.schema, predictor.has_variance())) return coarsest;
  const TrainingState* training = find_training(model);
  if (training == nullptr) return finest;

  Sample rows = training->rows.kept.rows.first(2048);
  for (double& value : rows.y.values) value = untransformed(predictor.transform, value);
  HostMatrix lower = rows.y;
  HostMatrix upper = rows.y;
  model.predict(rows.x.table(), {.lower = lower.values, .upper = upper.values},
                {.compute = {.device = "cpu"}});
  double widest = 0;
  for (Index output = 0; output < rows.y.rows; ++output) {
    const Moments target = summarise(rows.y.table(), {}, output, 0, rows.size(), 1);
    const double deviation = std::sqrt(target.squared_deviations / target.count);
    for (Index row = 0; row < rows.size() && deviation > 0; ++row) {
      widest = std::max(widest, (upper(output, row) - lower(output, row)) / deviation);
    }
  }
  return clip(2e-4 / widest, finest, coarsest);
}

}  // namespace
}  // namespace detail

std::vector<std::string> Model::export_to(const std::filesystem::path& path) const {
  using namespace detail;
  const Call call;
  const Predictor& predictor = predictor_of(*this);
  if (predictor.has_kernel()) {
    fail(Code::option,
         "a model of the method {} consists of its training rows, so it has no export; fit it with "
         "centres",
         info().method);
  }
  StoredModel stored = store_model(*this, false);
  stored.description.fit.warnings.clear();  // They may quote a row.
  stored.description.required_features.emplace_back(stored::packed_feature);
  stored.tensors.put("reference_rows", shared_array(reference_rows(*this)));
  // Whole counts lose nothing in this, and residuals only their eighth digit.
  for (const char* name : {"calibration.influence", "calibration.normalized_residuals"}) {
    const auto found = stored.tensors.by_name.find(name);
    if (found != stored.tensors.by_name.end() && all_within(found->second.values, -0x1p24, 0x1p24))
      found->second.type = Tensor::Type::float32;
  }
  pack(stored.description, precision_for(*this), stored.tensors);
  save_stored(stored, path);

  if (has_process(predictor.network)) {
    return {
        "this model is an exact process, whose nodes lie on training rows, so the export gives "
        "away those rows' inputs; "
        "if it must not, fit with nodes ridge,box"};
  }
  if (has_centres(predictor.network)) {
    return {
        "this model's centres are made from training rows, so those rows' inputs could be worked "
        "out from the export"};
  }
  return {};
}

}  // namespace gprelm
