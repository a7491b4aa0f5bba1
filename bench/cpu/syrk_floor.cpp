#include "cpu/syrk_floor.hpp"

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <thread>

#include "cpu/floors.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

using Plan = SyrkFloor::Plan;

/// Each chunk size, in both layouts and both triangles.
void add_plans(std::vector<Plan>& plans, std::initializer_list<Index> chunks, bool own_threads) {
  for (const Index chunk : chunks) {
    for (const bool row_major : {false, true}) {
      for (const bool lower : {false, true})
        plans.push_back({row_major, lower, chunk, own_threads});
    }
  }
}

}  // namespace

std::string Plan::name() const {
  return fmt::format("{}-major, {}, {}, {} threads", row_major ? "row" : "column",
                     lower ? "lower" : "upper",
                     chunk == 0 ? "whole" : fmt::format("{} rows a call", chunk),
                     own_threads ? "own" : "OpenBLAS's");
}

SyrkFloor::SyrkFloor(Index rows, int cols, int threads)
    : rows_(rows),
      held_(std::min(rows, (Index{1} << 28) / cols)),
      cols_(cols),
      threads_(threads),
      h_(uniform(held_ * cols, 3)) {
  std::vector<Plan> plans;
  add_plans(plans, {0}, false);
  best_whole_ = fastest(plans);
  plans = {best_whole_};
  add_plans(plans, {1024}, false);
  add_plans(plans, {256, 1024, 4096}, true);
  best_ = fastest(plans);
}

void SyrkFloor::accumulate(const Plan& plan, Index first, Index count) const {
  std::vector<double> gram(static_cast<std::size_t>(cols_) * cols_);
  const Index chunk = plan.chunk == 0 ? count : std::min(plan.chunk, count);
  for (Index done = 0; done < count; done += chunk) {
    cblas_dsyrk(CblasColMajor, plan.lower ? CblasLower : CblasUpper,
                plan.row_major ? CblasNoTrans : CblasTrans, cols_,
                static_cast<int>(std::min(chunk, count - done)), 1, &h_[first * cols_],
                plan.row_major ? cols_ : static_cast<int>(chunk), 1, gram.data(), cols_);
  }
}

double SyrkFloor::seconds(const Plan& plan) const {
  return seconds(plan, held_) * static_cast<double>(rows_) / static_cast<double>(held_);
}

double SyrkFloor::seconds(const Plan& plan, Index rows) const {
  const int part_count = plan.own_threads ? threads_ : 1;
  return blas_seconds(threads_ / part_count, [&] {
    std::vector<std::jthread> workers;
    for (int part = 0; part < part_count; ++part) {
      const Index first = rows * part / part_count;
      const Index count = rows * (part + 1) / part_count - first;
      workers.emplace_back([=, this] { accumulate(plan, first, count); });
    }
  });
}

Plan SyrkFloor::fastest(std::span<const Plan> plans) const {
  // About a tenth of a second for each trial.
  const Index rows = std::min(held_ / 8, (Index{1} << 32) / cols_ / cols_ * threads_);
  Plan winner{};
  double least = std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < 3; ++trial) {
    for (const Plan& plan : plans) {
      if (const double elapsed = seconds(plan, rows); elapsed < least) {
        least = elapsed;
        winner = plan;
      }
    }
  }
  return winner;
}

}  // namespace gprelm::bench
