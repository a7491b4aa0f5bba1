// The log loss of some rows of classes, as a function of the coefficients of their logits.
//
// Coefficients here are in host memory, with a column for each class. Two classes have only one:
// see `LogLossStep`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <functional>
#include "features/pass.hpp"
#include "posterior/primal.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

inline Index logit_columns(Index classes) { return classes == 2 ? 1 : classes; }

class LogLoss {
 public:
  struct Value {
    double loss = 0;  ///< Summed with the rows' weights.
    HostMatrix gradient{};
  };

  virtual ~LogLoss() = default;

  virtual Value at(const HostMatrix& coefficients) = 0;
  /// Phi' W Phi on the job's back end, each row weighted by its `shared_curvature` there too. It
  /// stands for the Hessian of every class. It will be added to `ridge` times I or more, which
  /// tells how far the features may be rounded.
  virtual Gram curvature(const HostMatrix& coefficients, double ridge) = 0;
};

/// Of one source's rows, which it reads for each call. A search makes tens of calls, so the
/// features are kept after the first if they fit in 1 GiB.
class SourceLogLoss final : public LogLoss {
 public:
  struct Setting {
    Index rows = 0;
    Moments weights{};  ///< Of the rows whose weight is above 0.
    bool may_round = false;
    std::string_view stage{};  ///< For progress.
  };

  /// The source gives class codes as its targets, and the network has an output for each class.
  SourceLogLoss(Job& job, const Network& network, Source& source, const Setting& setting);

  static Index most_kept_rows(const Network& network) {
    return (Index{1} << 27) / (network.width() + 2);
  }

  Value at(const HostMatrix& coefficients) override;
  Gram curvature(const HostMatrix& coefficients, double ridge) override;
  /// The same where another model has given each row's `LogLossStep::sqrt_curvatures`.
  Gram curvature(std::span<const double> sqrt_curvatures, double ridge);
  /// Each row's weighted loss.
  std::vector<double> row_losses(const HostMatrix& coefficients);

 private:
  using Body = std::function<void(Block block, ConstMatrix labels)>;

  /// Runs `body` on blocks of at most so many rows, with their unweighted features. For `labels`,
  /// see `LogLossStep`.
  void each_block(Index most_rows, const Body& body);
  /// Returns the loss's derivatives with respect to the block's logits.
  Matrix differentiate(Block& block, ConstMatrix labels, ConstMatrix coefficients, Matrix losses,
                       Matrix sqrt_curvatures = {}) const;
  [[nodiscard]] Matrix lane_losses(const Block& block) const {
    return {&losses_(0, block.slot), 1, block.count, 1};
  }
  /// `least` and `most` bound the `sqrt_curvatures` that are not 0.
  [[nodiscard]] std::optional<Rounding> choose_rounding(double ridge, double least,
                                                        double most) const;
  /// `weigh` returns a block's `sqrt_curvatures`.
  Gram gram(const std::optional<Rounding>& rounding,
            const std::function<Matrix(Block&, ConstMatrix labels)>& weigh);

  Job& job_;
  Index classes_;
  Network network_;  ///< With the class code as its one output.
  Source& source_;
  Setting setting_;
  Index spare_rows_;
  Pass pass_;
  Array losses_;  ///< A block's worth for each lane.
  Array kept_;    ///< Each row's features above its labels. Empty if there is no room.
  bool filled_ = false;
  std::vector<Array> spares_;  ///< For each lane, once the features are kept.
};

}  // namespace gprelm::detail
