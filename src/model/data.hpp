#pragma once

#include <memory>
#include <utility>

#include "encoding.hpp"
#include "gprelm/model.hpp"
#include "model/calibration.hpp"
#include "pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// Everything in a model, in host memory.
struct ModelData {
  Schema schema;
  std::vector<double> tail_scales;  ///< See `input_terms`.
  Info info;
  bool impute = false;
  bool automatic_sigma = false;
  double observations = 0;  ///< The training rows, less the copies among them.
  HostMatrix nodes;
  Posterior posterior;
  Calibration calibration;

  [[nodiscard]] Network network() const {
    return {input_terms(schema, info.layer == "grown" ? Layer::grown : Layer::random, tail_scales),
            nodes.view(), target_terms(schema)};
  }

  static Model wrap(ModelData data) {
    return Model(std::make_shared<const ModelData>(std::move(data)));
  }
};

}  // namespace gprelm::detail
