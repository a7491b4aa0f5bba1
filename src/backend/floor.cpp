#include "backend/floor.hpp"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "backend/array.hpp"
#include "backend/job.hpp"
#include "base/random.hpp"

namespace gprelm::timing {
namespace {

using namespace detail;

/// A block of `rows` rows. Its values are random, because a card multiplies zeros with less power,
/// and so at a higher clock.
Array random_block(Backend& backend, Index rows, Index cols) {
  HostMatrix tile(cols, std::min<Index>(rows, 256));
  Random random(0, Random::Purpose::data);
  for (double& value : tile.values) value = random.uniform(-1, 1);
  const ConstArray placed = borrow(backend, std::as_const(tile).view());
  Array block = make_array(backend, cols, rows);
  for (Index first = 0; first < rows; first += tile.cols) {
    const Index count = std::min(tile.cols, rows - first);
    copy(backend, placed.col_range(0, count), block.col_range(first, count));
  }
  return block;
}

/// A block of rows and a Gram matrix for each lane, as a fit has them.
class BareGram {
 public:
  BareGram(Job& job, Index rows, Index cols) : backend_(job.backend()) {
    Index lanes = backend_.lanes();
    block_rows_ = backend_.block_rows();
    const auto values = [&] { return static_cast<double>(lanes * cols * (cols + block_rows_)); };
    // Where the rows are few or memory is short, the threads work together on one larger block.
    if (rows < lanes * block_rows_ || !job.has_room(2 * values())) {
      block_rows_ *= std::exchange(lanes, 1);
    }
    block_rows_ = std::min(block_rows_, rows);
    while (block_rows_ > 16 && !job.has_room(2 * values())) block_rows_ /= 2;
    job.require_room(values(), "the bare Gram product", "use fewer nodes, or more memory");
    for (Index lane = 0; lane < lanes; ++lane) {
      blocks_.push_back(random_block(backend_, block_rows_, cols));
      sums_.push_back(zeros(backend_, cols, cols));
    }
  }

  /// The rows of one block on every lane.
  [[nodiscard]] Index step_rows() const { return std::ssize(blocks_) * block_rows_; }

  [[nodiscard]] double seconds(Index steps) const {
    const auto add_block = [&](Backend& lane, int slot, Index /*task*/) {
      lane.syrk(Op::plain, blocks_[slot], 1, sums_[slot]);
    };
    backend_.synchronize();
    const auto start = std::chrono::steady_clock::now();
    if (blocks_.size() > 1) {
      backend_.for_each(steps * std::ssize(blocks_), add_block);
    } else {
      for (Index step = 0; step < steps; ++step) add_block(backend_, 0, step);
    }
    backend_.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  Backend& backend_;
  Index block_rows_ = 0;
  std::vector<Array> blocks_;
  std::vector<Array> sums_;
};

}  // namespace

double gram_seconds(Index rows, Index cols, const Compute& compute) {
  const Call call;
  Job job(compute);
  const BareGram gram(job, rows, cols);
  // The first product loads the kernel and touches the memory, so its time says nothing.
  static_cast<void>(gram.seconds(1));

  // In a run this long, starting the threads or waiting for a GPU no longer shows.
  constexpr double long_enough = 0.1;
  const Index all_steps = ceil_div(rows, gram.step_rows());
  Index steps = 1;
  double fastest = gram.seconds(steps);
  while (fastest < long_enough && steps < all_steps) {
    steps = std::min(2 * steps, all_steps);
    fastest = gram.seconds(steps);
  }
  // Other programs can only add to a time.
  for (int again = 0; again < 2; ++again) fastest = std::min(fastest, gram.seconds(steps));
  return fastest * static_cast<double>(rows) / static_cast<double>(steps * gram.step_rows());
}

}  // namespace gprelm::timing
