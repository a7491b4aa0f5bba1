// Rows that are so common that chance must not decide whether they count.
//
// A sample takes a distinct row with all its copies or with none, and so does a hold-out. That is
// fair on average, but not for a row that is a third of the table.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "data/sample.hpp"

namespace gprelm::detail {

/// A row that has more than this many times the median row's copies cannot stand for other rows.
inline constexpr double most_relative_copies = 16;

/// The upper median. There must be a value.
double median_of(std::vector<double> values);

/// The common rows of a table of so many `rows`, with the counts and weights that forgetting has
/// left them. They come from a sample of the table, or from `others` that may be common too.
Sample common_rows(const Sample& sample, const Sample& others, double rows);

/// Finds the common rows that a full `Sampler` would miss, by looking at rows picked at random.
class CommonRowProbe {
 public:
  /// `earlier` has all the rows that came before the probe began.
  CommonRowProbe(const Sample& earlier, std::uint64_t seed);

  /// `home` is the back end in whose memory the rows lie.
  void add(Backend& home, const Rows& rows);

  /// The rows that recur, with estimates of their counts and weights.
  [[nodiscard]] Sample finish() const;

 private:
  Random random_;
  Sample earlier_;  ///< Only those that recur.
  double seen_ = 0;
  double rate_ = 1;  ///< The chance that a row is picked. It falls as the rows come.
  Sample picked_;
  std::vector<double> ranks_;  ///< A picked row stays for as long as its rank is below the rate.
};

}  // namespace gprelm::detail
