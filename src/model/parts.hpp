// One pass over a table that gives results for each row. It goes a part at a time, so that progress
// can be reported, and so that a GPU needs room for only one part of what travels to or from the
// host. The host waits for a GPU between parts, never between the blocks of one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "features/pass.hpp"
#include "model/destination.hpp"

namespace gprelm::detail {

/// How many blocks of such rows a CPU thread predicts in about a second at most.
inline Index blocks_in_a_second(double row_flops) {
  return static_cast<Index>(clip(0x1p27 / row_flops, 1, 64));
}

/// The rows in a part whose buffers, of so many values a row, stay small, and which takes a CPU
/// thread about a second at most.
Index rows_in_a_part(Job& job, Index rows, Index row_values, double row_flops);

class Parts final : private Source {
 public:
  struct Needs {
    int results_device = host;
    Index result_values = 0;  ///< For each row, in all the results together.
    double row_flops = 0;
    bool reads_rows =
        false;  ///< Whether the body reads the rows themselves, and not just features.
  };

  Parts(Job& job, const View& x, const Needs& needs);

  /// The rows in each part but the last.
  [[nodiscard]] Index size() const { return size_; }

  /// Where the back end is to write one of the caller's arrays, which holds an equal part for each
  /// row: into the array itself if that is on the same device, or else into a buffer for one part.
  template <class T>
  MatrixOf<T> place(std::span<T> array) {
    const MatrixOf<T> whole = row_to_a_column(array, x_.rows);
    if (whole.empty() || direct_) return whole;
    void* buffer = add_buffer(array.data(), whole.rows * static_cast<Index>(sizeof(T)));
    return {static_cast<T*>(buffer), whole.rows, size_, whole.rows};
  }

  /// The column of those matrices that belongs to the block's first row.
  [[nodiscard]] Index column_of(const Block& block) const {
    return direct_ ? block.first : block.first % size_;
  }
  /// The block's rows. If the body reads them, they are on the back end's device.
  [[nodiscard]] View rows_of(const Block& block) const;

  /// Runs `body` on every block, of which it may take `spare_rows` for each row. The network goes
  /// to the back end once. The caller's arrays are complete when this returns.
  void run(const Network& network, Index spare_rows,
           const std::function<void(const FeatureMap&, const Block&)>& body);

 private:
  struct Buffer {
    std::shared_ptr<void> memory;
    void* target;  ///< The caller's array.
    Index row_bytes;
  };

  void rewind() override;
  std::optional<Rows> next() override;

  void* add_buffer(void* target, Index row_bytes);
  [[nodiscard]] View rows_from(Index first, Index count) const;
  /// Starts the copy of some of the host's rows, all in one part, to their place in `rows_`.
  void send_rows(Index first, Index count);

  Job& job_;
  View x_;
  bool direct_;
  Index size_ = 0;
  std::vector<Buffer> buffers_;

  /// A part's rows, if they are on the host and a GPU reads them. The features are then made from
  /// this copy too, so that the rows travel only once.
  Array rows_;
  std::shared_ptr<const Term> copying_terms_;

  Index first_ = 0;  ///< Of the part that was handed out last.
  Index count_ = 0;
};

}  // namespace gprelm::detail
