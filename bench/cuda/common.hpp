// What the suites of the GPU's benchmarks share.
#pragma once

#include <memory>
#include <string>

#include "problem.hpp"

namespace gprelm::bench {

inline constexpr int gpu_rounds = 3;
inline constexpr const char* gram_variable = "GPRELM_CUDA_GRAM";
inline const Compute on_gpu{.device = "cuda:0"};
inline const Compute on_cpu{.device = "cpu"};

std::string environment(const char* name, const char* otherwise);

/// Making the largest takes longer than fitting it, so each is made once.
const Table& table_of(Index rows);

/// Rows in host memory, or a copy of them on the GPU.
class PlacedRows {
 public:
  PlacedRows(Index count, int device);

  [[nodiscard]] const Rows& get() const { return rows_; }

 private:
  std::shared_ptr<double> x_;
  std::shared_ptr<double> y_;
  Rows rows_;
};

/// "host" or "device", as part of a benchmark's name.
std::string place(int device);

/// The first call of each kernel loads it, which is no part of what most benchmarks measure.
void warm_up(const Rows& rows, const FitOptions& options);

/// The largest difference between two models' means at new rows, over the target's range.
double disagreement(const Model& model, const Model& other);

/// How a model's rows were summed, for a benchmark's label: "12 bits", or "float64, plain route".
std::string arithmetic_of(const Model& model);

}  // namespace gprelm::bench
