#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/job.hpp"
#include "data/effects.hpp"

namespace gprelm::detail {

/// Distinct rows, one to a column, with how often each occurred and its summed weight.
struct Sample {
  HostMatrix x;
  HostMatrix y;
  std::vector<double> counts;
  std::vector<double> weights;
  /// Up to this many identical rows are copies of one observation: they tell nothing about the
  /// noise, and must be left out together.
  double most_copies = 1;

  /// Each of these is empty, or has NaN for a row that came without.
  std::vector<double> groups{};
  std::vector<double> times{};
  /// Empty, or what forgetting has multiplied each row's weight by.
  std::vector<double> retention{};

  [[nodiscard]] Index size() const { return x.cols; }
  [[nodiscard]] Rows rows() const {
    const auto view = [&](const std::vector<double>& list) {
      return list.empty() ? View{} : View::row_major(list.data(), size(), 1);
    };
    return {x.table(), y.table(), view(weights), view(groups), view(times)};
  }
  [[nodiscard]] double group(Index row) const { return groups.empty() ? NAN : groups[row]; }
  [[nodiscard]] double retained(Index row) const { return retention.empty() ? 1 : retention[row]; }
  /// The weight that each of a row's copies came with.
  [[nodiscard]] double precision(Index row) const {
    return weights[row] / counts[row] / retained(row);
  }

  [[nodiscard]] Sample take(std::span<const Index> chosen) const;
  [[nodiscard]] Sample first(Index count) const;
  [[nodiscard]] Sample reversed() const;
  void append(const Sample& other, Index row);
  void append(const Sample& other);
  /// Counts a row of `other` as more copies of this sample's row `own`.
  void absorb(Index own, const Sample& other, Index row);
  /// Multiplies the weights and the retention by `factor`.
  void forget(double factor);
  [[nodiscard]] Sample encoded(Backend& cpu, const std::vector<Term>& inputs,
                               const std::vector<Term>& targets, const Effects& effects = {}) const;

  [[nodiscard]] double total_count() const;
  [[nodiscard]] double total_weight() const;

  [[nodiscard]] double observations(Index row) const;
  [[nodiscard]] double total_observations() const;
};

/// Those of the rows whose weight is above 0, in host memory. Each counts once, even a copy.
Sample fetch_rows(Job& job, const Rows& rows);

/// A row's *key* is the hash by which it was sampled, as a number from 0 to 1.
std::vector<double> keys_of(const Sample& rows, std::uint64_t seed);

/// The first rows, up to `most`, whose inputs no earlier row has.
Sample with_distinct_inputs(const Sample& sample, Index most);

/// What `Sample::most_copies` should be.
double most_copies_in(const Sample& sample);

/// What one `Sampler` would have kept of the rows that two saw.
Sample merge(const Sample& a, const Sample& b, Index capacity, std::uint64_t seed);

/// Keeps the distinct rows with the lowest keys. So the sample does not depend on the rows' order
/// or chunks, knows each of its rows' exact count, and can be merged with another.
class Sampler {
 public:
  Sampler(Index capacity, std::uint64_t seed) : capacity_(capacity), seed_(seed) {}

  [[nodiscard]] Index capacity() const { return capacity_; }

  /// `home` is the back end in whose memory the rows lie.
  void add(Backend& home, const Rows& rows);

  /// In the order of the keys, so that its first rows are a sample too.
  [[nodiscard]] Sample finish() const;

 private:
  struct Entry {
    std::uint64_t key;
    double count;
    double weight;
    Index slot;  ///< Its column in `kept_`, or -1 while it is only `row` of the current part.
    Index row;
  };

  void add_in_parts(Backend& home, const Rows& rows);
  /// False, with nothing added, if too few of the rows are distinct.
  bool add_at_once(Backend& home, const Rows& rows);
  /// The entries, with these rows counted and sorted in.
  [[nodiscard]] std::vector<Entry> entries_with(std::span<const KeyedRow> found) const;
  /// Keeps the first of such entries, and fetches those that are new from `rows`.
  void keep(std::vector<Entry> entries, Backend& home, const Rows& rows);

  Index capacity_;
  std::uint64_t seed_;
  Index seen_ = 0;
  bool mostly_distinct_ = true;     ///< Until `add_at_once` finds otherwise.
  std::vector<Entry> entries_;      ///< By key.
  std::array<HostMatrix, 4> kept_;  ///< The inputs, targets, groups and times.
};

}  // namespace gprelm::detail
