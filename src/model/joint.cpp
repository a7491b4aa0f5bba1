#include "model/joint.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "base/random.hpp"
#include "model/destination.hpp"

namespace gprelm::detail {
namespace {

WholeRows room_for_rows(Job& job, const Request& request, const Posterior& posterior, Index rows) {
  const Network& network = request.model().network;
  const auto n = static_cast<double>(rows);
  const double draws = static_cast<double>(request.outputs().draws.size()) / n /
                       static_cast<double>(network.outputs());
  const double squares = 2 + (draws > 0 ? 1 : 0) + (kernel_group(network) == nullptr ? 0 : 1);
  const double height = 2 * WholeRows::height(network) + 2 * draws +
                        static_cast<double>(evaluation_height(posterior, Wanted::leverage));
  job.require_room(n * (squares * n + height), fmt::format("the covariance of {} rows", rows),
                   "ask for fewer at a time");
  return {job.backend(), network, rows};
}

}  // namespace

JointPrediction::JointPrediction(Job& job, const Request& request, const Posterior& posterior,
                                 Index rows)
    : job_(job),
      request_(request),
      posterior_(posterior),
      rows_(room_for_rows(job, request, posterior, rows)) {}

Array JointPrediction::means() const {
  Backend& backend = job_.backend();
  const Index count = rows_.features().cols;
  const Array room =
      make_array(backend, Block::room(evaluation_height(posterior_, Wanted::mean), count), 1);
  Array values = make_array(backend, posterior_.coefficients.cols, count);
  evaluate({.lane = backend, .count = count, .spare = room.data, .phi = rows_.features()},
           posterior_, values, {});
  return values;
}

void JointPrediction::write() const {
  Backend& backend = job_.backend();
  const Outputs& out = request_.outputs();
  const Transform transform = request_.model().transform;
  const bool scaled = posterior_.logistic || transform != Transform::none;
  const Array values = scaled || !out.draws.empty() ? means() : Array{};
  // To first order a probability moves with its logits, by a factor for each row. So does a
  // target with its transform.
  if (posterior_.logistic)
    backend.apply({SoftmaxStep{values, request_.model().calibration.inverse_temperature, true}});
  const Array missed = rows_.missed_covariance(backend);
  for (Index number = 0; number < posterior_.noises(); ++number) {
    const Posterior own = posterior_.with_noise(number);
    const Array features =
        number + 1 < posterior_.noises() ? clone(backend, rows_.features()) : rows_.features();
    const Array leverages = joint_leverage(backend, own, features);
    if (!missed.empty()) backend.add(1 / own.noise, Op::plain, missed, 1, leverages);
    const Array factor = out.draws.empty() ? Array{} : draw_factor(leverages, own.noise);
    for (Index output = 0; output < request_.model().outputs(); ++output) {
      if (posterior_.noise_number(output) != number) continue;
      const Matrix row = values.empty() ? Matrix{} : values.row_range(output, 1);
      if (!out.draws.empty()) write_draws(output, factor, row);
      if (out.covariance.empty()) continue;
      const Column& target = request_.target(output);
      if (transform != Transform::none)
        backend.apply({UntransformStep{row, transform, target.offset, target.scale, true}});
      write_covariance(output, leverages, scaled ? row : Matrix{});
    }
  }
}

void JointPrediction::write_covariance(Index output, ConstMatrix leverages,
                                       ConstMatrix scales) const {
  const Outputs& out = request_.outputs();
  const auto size = static_cast<std::size_t>(leverages.size());
  deliver_matrix(job_.backend(), out.device, out.covariance.subspan(output * size, size),
                 leverages.cols, [&](Matrix square) {
                   job_.backend().write_outputs(
                       {MirrorStep{leverages, request_.unit_variance(output), square, scales}});
                 });
}

/// The covariance of near rows is singular, so it takes a jitter of about its rounding errors.
Array JointPrediction::draw_factor(ConstMatrix leverages, double noise) const {
  Backend& backend = job_.backend();
  const Predictor& model = request_.model();
  // All but the plain primal form subtract from the prior, and so have errors in proportion to it.
  const bool subtracts =
      posterior_.form != Posterior::Form::primal || kernel_group(model.network) != nullptr;
  const double prior = model.has_kernel() ? 1 : model.network.row_trace();
  const double least = subtracts ? 0x1p-48 * prior / noise : 1e-300;
  Array factor = make_array(backend, leverages.rows, leverages.cols);
  for (int attempt = 0; attempt < 16; ++attempt) {
    const double growth = std::ldexp(1.0, 2 * attempt);
    report_progress("factorising", 0, 1);
    copy(backend, leverages, factor);
    backend.shift(least * growth, 1 + 0x1p-36 * growth, factor.diagonal());
    if (!backend.cholesky(factor)) continue;
    backend.clear_upper(factor);
    return factor;
  }
  fail(Code::numerical, "the rows' covariance has no Cholesky factor to draw with");
}

void JointPrediction::write_draws(Index output, ConstMatrix factor, ConstMatrix means) const {
  Backend& backend = job_.backend();
  const Outputs& out = request_.outputs();
  const std::size_t size = out.draws.size() / static_cast<std::size_t>(request_.model().outputs());
  HostMatrix normals(factor.rows, static_cast<Index>(size) / factor.rows);
  Random random(request_.options().seed, Random::Purpose::draws,
                static_cast<std::uint32_t>(output));
  for (double& value : normals.values) value = random.normal();
  const Column& target = request_.target(output);
  const Array ones = make_array(backend, 1, normals.cols);
  fill(backend, ones, 1);
  deliver_matrix(
      backend, out.device, out.draws.subspan(output * size, size), normals.cols, [&](Matrix draws) {
        fill(backend, draws, target.offset);
        backend.gemm(target.scale, Op::transposed, means, Op::plain, ones, 1, draws);
        backend.gemm(std::sqrt(request_.unit_variance(output)), Op::plain, factor, Op::plain,
                     borrow(backend, normals.view()), 1, draws);
        if (const Transform transform = request_.model().transform; transform != Transform::none) {
          backend.apply({UntransformStep{draws, transform, 0, 1, false}});
        }
      });
}

}  // namespace gprelm::detail
