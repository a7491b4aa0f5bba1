#include "features/local_group.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/steps.hpp"

namespace gprelm::detail {
namespace {

// A saved model is read with these, so they must never change.
constexpr Kernel local_kernel{.matern_terms = 1, .softening = 1e-4};
/// Added to the diagonal of the centres' kernel matrix, which is singular where centres coincide.
constexpr double centre_jitter = 2e-3;

class LocalMap final : public GroupMap {
 public:
  LocalMap(Backend& backend, const LocalGroup::Geometry& geometry, const ConstArray& centre_squares,
           const ConstArray& whitener)
      : geometry_{share(backend, geometry.inputs), share(backend, geometry.knots),
                  share(backend, geometry.heights), share(backend, geometry.centres)},
        centre_squares_(share(backend, centre_squares)),
        whitener_(whitener.empty() ? whitener : share(backend, whitener)) {}

  void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const override {
    Backend& lane = block.lane;
    const Matrix points = points_of(block);
    const Matrix squares = block.memo.row_range(points.rows, 1);
    lane.apply({WarpStep{warp(), block.inputs, points}});
    lane.column_squares(1, points, 0, squares);
    lane.gemm(1, Op::transposed, geometry_.centres, Op::plain, points, 0, block.features);
    lane.kernel(local_kernel, block.features, centre_squares_, squares, Part::whole,
                block.features);
    if (!whitener_.empty()) lane.trsm(Op::plain, whitener_, block.features);
    if (!sqrt_weights.empty()) lane.multiply(sqrt_weights, block.features);
  }

  void differentiate(const GroupBlock& block, Matrix slopes, double keep,
                     Matrix out) const override {
    Backend& lane = block.lane;
    if (keep != 1) scale(lane, out, keep);
    if (!whitener_.empty()) lane.trsm(Op::transposed, whitener_, slopes);
    lane.apply({LocalSlopeStep{warp(), local_kernel, geometry_.centres, block.inputs,
                               points_of(block), slopes, out}});
  }

 private:
  [[nodiscard]] Warp warp() const { return {geometry_.inputs, geometry_.knots, geometry_.heights}; }
  [[nodiscard]] Matrix points_of(const GroupBlock& block) const {
    return block.memo.row_range(0, geometry_.centres.rows);
  }

  LocalGroup::Geometry geometry_;
  ConstArray centre_squares_;
  ConstArray whitener_;
};

}  // namespace

LocalGroup::LocalGroup(Geometry geometry, double gain)
    : geometry_(std::move(geometry)), gain_(gain) {
  Backend& cpu = cpu::serial();
  const Array squares = make_array(cpu, 1, size());
  cpu.column_squares(1, geometry_.centres, 0, squares);
  const Array factor = make_array(cpu, size(), size());
  cpu.syrk(Op::transposed, geometry_.centres, 0, factor);
  cpu.kernel(local_kernel, factor, squares, squares, Part::lower, factor);
  add_to_diagonal(cpu, factor, centre_jitter);
  require_consistent(cpu.cholesky(factor), "group of local nodes");
  cpu.clear_upper(factor);
  scale(cpu, factor, 1 / gain);
  centre_squares_ = squares;
  whitener_ = factor;
}

double LocalGroup::row_flops() const {
  constexpr Index kernel_flops = 60;
  return static_cast<double>(size() * (2 * geometry_.centres.rows + kernel_flops + whitener_.rows));
}

std::shared_ptr<const NodeGroup> LocalGroup::bare() const {
  auto group = std::make_shared<LocalGroup>(*this);
  group->whitener_ = {};
  return group;
}

std::shared_ptr<const GroupMap> LocalGroup::on(Backend& backend) const {
  return std::make_shared<LocalMap>(backend, geometry_, centre_squares_, whitener_);
}

StoredGroup LocalGroup::store() const {
  StoredGroup stored{std::string(kind), {{"gain", gain_}}};
  stored.tensors.put("inputs", geometry_.inputs, Tensor::Type::int32);
  stored.tensors.put("knots", geometry_.knots);
  stored.tensors.put("heights", geometry_.heights);
  stored.tensors.put("centres", geometry_.centres);
  return stored;
}

std::shared_ptr<const NodeGroup> LocalGroup::restore(StoredGroup stored, Index inputs) {
  constexpr double farthest = 1e4;
  Tensors& tensors = stored.tensors;
  const ConstArray axes = tensors.take("inputs", Tensors::any, 1);
  const ConstArray knots = tensors.take("knots", Tensors::any, axes.rows);
  Geometry geometry{axes, knots, tensors.take("heights", knots.rows, axes.rows),
                    tensors.take("centres", axes.rows, Tensors::any)};
  const double gain = stored.settings["gain"];
  bool usable = all_whole_in(axes, 0, inputs - 1) && geometry.centres.cols <= most_centres &&
                all_within(knots, -largest_value, largest_value) &&
                all_within(geometry.heights, -farthest, farthest) &&
                all_within(geometry.centres, -farthest, farthest) && gain >= least_node_gain &&
                gain <= most_node_gain;
  for (Index axis = 0; axis < axes.rows; ++axis) {
    usable = usable && std::ranges::is_sorted(std::span(&knots(0, axis), knots.rows));
  }
  require_consistent(usable, "group of local nodes");
  return std::make_shared<LocalGroup>(std::move(geometry), gain);
}

}  // namespace gprelm::detail
