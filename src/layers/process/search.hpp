// The most probable settings of an exact process: a length scale for each input, the kernel's
// smoothness, and the noise.
#pragma once

#include <vector>

#include "backend/job.hpp"
#include "layers/process/evidence.hpp"

namespace gprelm::detail {

/// Variances are in the squared units of the outputs; with several, they are geometric means.
struct FoundProcess {
  ProcessSettings settings;
  double fitted_settings = 0;  ///< As in `KernelGroup::Prior`, and so is the next.
  double least_noise = 0;
  /// Minus the log prior of the length scales. It shows how far the search went to suit the rows.
  double surprise = 0;
  double noise_variance = 0;
  double target_variance = 0;  ///< On the rows of the last stage, which may lack a long tail.
  double squared_error = 0;    ///< The mean leave-one-out one, on the same rows.
};

/// It goes by stages, each of which sees more of the rows.
class ProcessSearch {
 public:
  /// Runs the first stage. `rows` are encoded and in a random order, and a row of average weight
  /// has weight 1. They must outlive the search.
  ProcessSearch(Job& job, const Sample& rows);

  /// Runs the next stage. False if there is none.
  bool advance();
  /// Nothing if no setting had a solution.
  [[nodiscard]] std::optional<FoundProcess> best() const;

  struct Candidate {
    ProcessSettings settings;
    double cost = HUGE_VAL;
    HostMatrix information{};  ///< Near the settings.
  };

 private:
  Job& job_;
  const Sample& all_;
  Sample rows_;
  std::vector<Candidate> candidates_;  ///< The best first.
};

}  // namespace gprelm::detail
