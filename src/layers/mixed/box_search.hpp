// Boosting on the shaping rows, as a way to find boxes and the inputs that matter. Its fit is then
// thrown away.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "layers/mixed/boosting.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {

/// What the trees made of one box: the smaller side of a split.
struct BoxRecord {
  std::vector<double> step{};  ///< For each output, how far they raised it above the other side.
  double fraction = 0;         ///< Of the rows that lie in it.
  double gain = 0;             ///< How far they lowered the loss.
};

struct FoundBoxes {
  std::map<Box, BoxRecord> boxes{};
  std::vector<double> input_gains{};  ///< How far the splits on each input lowered the loss.
  /// At the shaping rows and then the held-out ones; see `Booster::fitted`.
  HostMatrix fitted{};
  double held_loss = 0;  ///< The mean log loss or squared error.
  BoostingPlan plan{};   ///< The one that reached it, with its best number of trees.
};

class BoxSearch {
 public:
  struct Cut {
    std::vector<Index> inputs;
    bool clear = false;  ///< Whether it is clearly better than all the inputs.
  };

  /// Some rows must be held out.
  BoxSearch(Job& job, const ShapingRows& shaping, std::uint64_t seed);

  /// Ranks the inputs by what a quick boosting gains from them, and halves them again and again.
  /// Returns the cut that predicts the held-out rows best, which may be all the inputs.
  [[nodiscard]] Cut useful_inputs() const;

  /// Boosts with shallow trees and with deep ones, and pools what they find.
  [[nodiscard]] FoundBoxes find_boxes() const;

  /// Each row's weighted squared error, of the shaping rows or the held-out ones.
  [[nodiscard]] std::vector<double> squared_errors(const FoundBoxes& found, bool held) const;

  [[nodiscard]] const Bins& bins() const { return data_.bins; }

 private:
  [[nodiscard]] FoundBoxes run(std::span<const Index> inputs, const BoostingPlan& plan,
                               std::uint32_t series) const;

  Job& job_;
  std::uint64_t seed_;
  Index shaping_rows_;
  BoostingRows data_;
};

/// Whether the mean of some rows' `errors` is below a fraction of that of `others`, beyond chance.
bool clearly_lower(std::vector<double> errors, const std::vector<double>& others, double fraction);
/// 0 to count - 1.
std::vector<Index> all_up_to(Index count);
/// The places of some values, from that of the largest down.
std::vector<Index> falling_order(const std::vector<double>& values);

}  // namespace gprelm::detail
