#include "features/kernel_group.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "base/limits.hpp"

namespace gprelm::detail {
namespace {

ConstArray squared_norms(ConstMatrix points) {
  const Array squares = make_array(cpu::serial(), 1, points.cols);
  cpu::serial().column_squares(1, points, 0, squares);
  return squares;
}

ConstArray whitener_of(Backend& cpu, const Kernel& kernel, const Points& centres, double jitter) {
  const Index count = centres.values.cols;
  const Array factor = make_array(cpu, count, count);
  for (int attempt = 0; attempt < 24; ++attempt, jitter *= 4) {
    cpu.syrk(Op::transposed, centres.values, 0, factor);
    kernel_matrix(cpu, kernel, factor, centres.squares, Part::lower, factor);
    scale(cpu, factor.diagonal(), 1 + jitter);
    const HostMatrix entries = download(cpu, factor.diagonal());
    if (!cpu.cholesky(factor)) continue;
    const auto sound = [&](double pivot, double entry) {
      return 2 * pivot * pivot > jitter * entry;
    };
    if (!std::ranges::equal(download(cpu, factor.diagonal()).values, entries.values, sound))
      continue;
    cpu.clear_upper(factor);
    return factor;
  }
  fail(Code::numerical, "the centres' kernel matrix has no Cholesky factor");
}

}  // namespace

class KernelGroup::Map final : public GroupMap {
 public:
  Map(Backend& backend, KernelGroup group) : own_(std::move(group)) {
    for (ConstArray* array : {&own_.prior_.origin, &own_.prior_.stretch, &own_.centres_,
                              &own_.centre_squares_, &own_.whitener_}) {
      *array = share(backend, *array);
    }
  }

  void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const override {
    Backend& lane = block.lane;
    const Prior& prior = own_.prior_;
    const Matrix points = block.memo.row_range(own_.size() + axes(), axes());
    const Matrix squares = block.memo.row_range(block.memo.rows - 2, 1);
    const Matrix missed = block.memo.row_range(block.memo.rows - 1, 1);
    lane.apply({PointStep{block.inputs.row_range(prior.first_input, axes()), prior.origin,
                          prior.stretch, points}});
    lane.column_squares(1, points, 0, squares);
    kernel_values(lane, prior.kernel, centres(), {points, squares}, block.features);
    whiten(lane, block.features);
    if (prior.gain != 1) scale(lane, block.features, prior.gain);
    if (own_.whitened_ == own_.size()) {
      self_kernel(lane, prior.kernel, squares, missed);
      lane.column_squares(-1, block.features, prior.gain * prior.gain, missed);
    }
    if (!sqrt_weights.empty()) lane.multiply(sqrt_weights, block.features);
  }

  void differentiate(const GroupBlock& block, Matrix slopes, double keep,
                     Matrix out) const override {
    Backend& lane = block.lane;
    const Prior& prior = own_.prior_;
    const Matrix spare = block.memo.row_range(0, own_.size());
    const Matrix along_axes = block.memo.row_range(own_.size(), axes());
    if (!block.missed_slopes.empty()) {
      copy(lane, block.features, spare);
      lane.multiply(block.missed_slopes, spare);
      lane.add(-2, Op::plain, spare, 1, slopes);
    }
    lane.trsm(Op::transposed, own_.whitener_, slopes);
    pull_through_kernel(lane, prior.kernel, centres(), own_.points_in(block.memo),
                        {slopes, block.missed_slopes, prior.gain}, spare, along_axes);
    lane.multiply({prior.stretch.data, axes(), out.cols, 0}, along_axes);
    if (keep != 1) scale(lane, out, keep);
    lane.add(prior.gain, Op::plain, along_axes, 1, out.row_range(prior.first_input, axes()));
  }

 private:
  [[nodiscard]] Index axes() const { return own_.centres_.rows; }
  [[nodiscard]] Points centres() const { return {own_.centres_, own_.centre_squares_}; }

  void whiten(Backend& lane, Matrix values) const {
    const Index first = own_.whitened_;
    const Index rest = own_.size() - first;
    if (first == 0) return;
    lane.trsm(Op::plain, own_.whitener_.block(0, 0, first, first), values.row_range(0, first));
    if (rest == 0) return;
    lane.gemm(-1, Op::plain, own_.whitener_.block(first, 0, rest, first), Op::plain,
              values.row_range(0, first), 1, values.row_range(first, rest));
  }

  KernelGroup own_;  ///< With its arrays on the back end.
};

ConstArray KernelGroup::Prior::points_of(ConstMatrix inputs) const {
  const Array points = make_array(cpu::serial(), stretch.rows, inputs.cols);
  cpu::serial().apply(
      {PointStep{inputs.row_range(first_input, points.rows), origin, stretch, points}});
  return points;
}

KernelGroup::KernelGroup(Backend& cpu, Prior prior, ConstArray centres, double jitter)
    : KernelGroup(std::move(prior), std::move(centres), {}) {
  whitener_ = whitener_of(cpu, prior_.kernel, {centres_, centre_squares_}, jitter);
}

KernelGroup::KernelGroup(Prior prior, ConstArray centres, ConstArray whitener)
    : prior_(std::move(prior)),
      centres_(std::move(centres)),
      centre_squares_(squared_norms(centres_)),
      whitener_(std::move(whitener)),
      whitened_(centres_.cols) {}

std::shared_ptr<const NodeGroup> KernelGroup::partly_whitened(Index count) const {
  auto group = std::make_shared<KernelGroup>(*this);
  group->whitened_ = count;
  return group;
}

Points KernelGroup::points_in(ConstMatrix memo) const {
  return {memo.row_range(memo.rows - 2 - centres_.rows, centres_.rows),
          memo.row_range(memo.rows - 2, 1)};
}

double KernelGroup::row_flops() const {
  constexpr Index kernel_flops = 60;
  return static_cast<double>(size() * (2 * centres_.rows + kernel_flops) +
                             whitened_ * (2 * size() - whitened_));
}

std::shared_ptr<const NodeGroup> KernelGroup::bare() const {
  auto group = std::make_shared<KernelGroup>(*this);
  group->whitened_ = 0;
  group->prior_.gain = 1;
  return group;
}

std::shared_ptr<const GroupMap> KernelGroup::on(Backend& backend) const {
  return std::make_shared<Map>(backend, *this);
}

StoredGroup KernelGroup::store() const {
  const Kernel& kernel = prior_.kernel;
  StoredGroup stored{std::string(kind),
                     {{"degree", static_cast<double>(kernel.degree)},
                      {"matern_terms", static_cast<double>(kernel.matern_terms)},
                      {"kernel_gain", kernel.gain},
                      {"limit", kernel.limit},
                      {"gain", prior_.gain},
                      {"first_input", static_cast<double>(prior_.first_input)},
                      {"fitted_settings", prior_.fitted_settings},
                      {"least_noise", prior_.least_noise},
                      {"standing_nodes", static_cast<double>(prior_.standing_nodes)}}};
  stored.tensors.put("origin", prior_.origin);
  stored.tensors.put("stretch", prior_.stretch);
  stored.tensors.put("centres", centres_);
  stored.tensors.put("first_centres", prior_.first_centres);
  // The matrix is nearly singular, so another machine would not compute quite the same factor.
  stored.tensors.put_triangle("whitener", whitener_);
  return stored;
}

std::shared_ptr<const NodeGroup> KernelGroup::restore(StoredGroup stored, Index inputs) {
  constexpr double farthest = 1e4 * largest_value;
  auto& settings = stored.settings;
  Tensors& tensors = stored.tensors;
  const ConstArray centres = tensors.take("centres", Tensors::any, Tensors::any);
  const bool radial = settings["degree"] == 0;
  require_consistent(
      centres.cols <= most_nodes && is_whole_in(settings["degree"], 0, most_degree) &&
          (settings["matern_terms"] == 0 ||
           (radial && is_whole_in(settings["matern_terms"], 2, 3))) &&
          Rule{1e-20, 1e20}.allows(settings["kernel_gain"]) && settings["limit"] > 0 &&
          (!radial || settings["limit"] <= Kernel{}.limit) &&
          Rule{least_node_gain, most_gain}.allows(settings["gain"]) &&
          is_whole_in(settings["first_input"], 0, inputs - centres.rows) &&
          settings["fitted_settings"] >= 0 && settings["least_noise"] >= 0,
      "group of kernel nodes");
  Prior prior{.kernel = {.degree = static_cast<Index>(settings["degree"]),
                         .gain = settings["kernel_gain"],
                         .limit = settings["limit"],
                         .matern_terms = static_cast<Index>(settings["matern_terms"])},
              .gain = settings["gain"],
              .first_input = static_cast<Index>(settings["first_input"]),
              .origin = tensors.take("origin", centres.rows, 1),
              .stretch = tensors.take("stretch", centres.rows, 1),
              .fitted_settings = settings["fitted_settings"],
              .least_noise = settings["least_noise"]};
  if (tensors.has("first_centres")) {
    prior.first_centres = tensors.take("first_centres", centres.rows, Tensors::any);
    require_consistent(
        is_whole_in(settings["standing_nodes"], prior.first_centres.cols, most_standing_nodes) &&
            all_within(prior.first_centres, -farthest, farthest),
        "group of kernel nodes");
    prior.standing_nodes = static_cast<Index>(settings["standing_nodes"]);
  }
  require_consistent(all_within(prior.origin, -2, 2) && all_within(prior.stretch, 0, 1e4) &&
                         all_within(centres, -farthest, farthest),
                     "group of kernel nodes");
  const ConstArray whitener = tensors.take_triangle("whitener", centres.cols);
  require_consistent(std::ranges::min(download(cpu::serial(), whitener.diagonal()).values) > 0,
                     "group of kernel nodes");
  return std::make_shared<KernelGroup>(KernelGroup(std::move(prior), centres, whitener));
}

const KernelGroup* kernel_group(const Network& network) {
  return dynamic_cast<const KernelGroup*>(network.last().groups.back().get());
}

bool has_centres(const Network& network) {
  return network.last().groups.size() == 1 && kernel_group(network) != nullptr;
}

Network up_to_hidden_layer(Network network) {
  if (has_centres(network)) network.layers.pop_back();
  return network;
}

double optimism_of(const Network& network, double observations) {
  const KernelGroup* group = kernel_group(network);
  if (group == nullptr) return 1;
  // In a linear fit of p coefficients, the squared errors that were seen are too small by a factor
  // of (N - p) / N, and a new one is larger by about as much again.
  return observations / std::max(observations - group->prior().fitted_settings, observations / 2);
}

Network with_kernel_group(Network network, std::shared_ptr<const NodeGroup> group) {
  network.layers.back().groups.back() = std::move(group);
  return network;
}

}  // namespace gprelm::detail
