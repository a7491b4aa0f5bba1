#include "posterior/rounded_gram.hpp"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "posterior/rounder.hpp"

namespace gprelm::detail {
namespace {

/// A source's rows in pieces of a bounded size. It hands each piece to `done` when the next is
/// asked for, which is the last moment at which its rows can be read.
class Pieces final : public Source {
 public:
  static constexpr Index most_rows = Index{1} << 22;

  Pieces(Source& source, std::function<void(const Rows&)> done)
      : source_(source), done_(std::move(done)) {}

  void rewind() override { source_.rewind(); }

  std::optional<Rows> next() override {
    if (piece_.x.rows > 0) done_(piece_);
    first_ += piece_.x.rows;
    if (taken_ == chunk_.x.rows) {
      const std::optional<Rows> chunk = source_.next();
      if (!chunk) return std::nullopt;
      chunk_ = *chunk;
      taken_ = 0;
    }
    // A chunk that needs no cutting goes on as it is, so that the pass sees if its shape is wrong.
    const Index count = std::min(most_rows, chunk_.x.rows - taken_);
    piece_ = count == chunk_.x.rows ? chunk_ : slice(chunk_, taken_, count);
    taken_ += count;
    return piece_;
  }

  /// The number of the current piece's first row.
  [[nodiscard]] Index first() const { return first_; }

 private:
  Source& source_;
  std::function<void(const Rows&)> done_;
  Rows chunk_;
  Rows piece_;
  Index taken_ = 0;
  Index first_ = 0;
};

/// For a fate that is rare, since memchr passes over the others far faster than a loop, and a GPU
/// waits meanwhile.
std::vector<Index> rows_of_fate(std::span<const Fate> fates, Fate fate) {
  const std::string_view all(reinterpret_cast<const char*>(fates.data()), fates.size());
  const auto wanted = static_cast<char>(fate);
  std::vector<Index> rows;
  for (std::size_t at = all.find(wanted); at != std::string_view::npos;
       at = all.find(wanted, at + 1))
    rows.push_back(static_cast<Index>(at));
  return rows;
}

/// Rows that could not be rounded. They wait in host memory until they are enough for a pass.
class UnroundedRows {
 public:
  void take(Job& job, const Rows& rows, std::span<const Index> chosen) {
    Backend& home = job.home_of(rows.x);
    append_columns(home.gather(rows.x, chosen), x_);
    append_columns(home.gather(rows.y, chosen), y_);
    append_columns(rows.weights.data == nullptr ? HostMatrix(1, std::ssize(chosen), 1)
                                                : home.gather(rows.weights, chosen),
                   weights_);
  }

  [[nodiscard]] Index values() const { return x_.view().size() + y_.view().size(); }

  void move_to(Job& job, const Network& network, Matrix gram) {
    if (x_.cols == 0) return;
    WholeTable source({x_.table(), y_.table(), weights_.table()});
    add_to_gram(job, network, source, x_.cols, gram);
    *this = {};
  }

 private:
  HostMatrix x_;
  HostMatrix y_;
  HostMatrix weights_;
};

class RoundedPass {
 public:
  RoundedPass(Job& job, const Network& network, const Rounding& rounding, Index rows)
      : job_(job),
        network_(network),
        rounding_(rounding),
        rounder_(job.backend(), network, rounding),
        order_(padded(rounder_.width())),
        // Whole numbers take a quarter of the room, so blocks can be longer.
        pass_(job, network, rows,
              {.spare_rows = order_ / 4 + (rounding.from_float64 ? network.width() : 0),
               .lane_values = static_cast<double>(order_ * order_),
               .depth = Depth::last_inputs,
               .block_scale = 2}),
        sums_(zeros(job.backend(), order_, pass_.lanes() * order_)),
        fates_(job.backend().allocate(std::min(rows, Pieces::most_rows))) {
    for (int lane = 0; lane < pass_.lanes(); ++lane) {
      blocks_.push_back(job.backend().allocate(rounder_.bytes(pass_.block_rows())));
    }
  }

  Gram run(Source& source, std::string_view stage) {
    Pieces pieces(source, [&](const Rows& piece) { finish_piece(piece); });
    pass_.run(pieces, stage, [&](Block block) {
      if (rounding_.from_float64) {
        block.phi = block.take(network_.width());
        pass_.map().activate(block, {});
      }
      Fate* fates = static_cast<Fate*>(fates_.get()) + (block.first - pieces.first());
      const WholeBlock whole = rounder_.round(block, blocks_[block.slot].get(), fates);
      block.lane.whole_syrk(whole, sums().col_range(block.slot * order_, order_));
    });
    blocks_.clear();
    const Array gram = rounder_.gram_of(sums());
    sums_ = {};
    if (!so_far_.empty()) job_.backend().add(1, Op::plain, so_far_, 1, gram);
    unrounded_.move_to(job_, network_, gram);
    if (rounded_ == 0) return {gram};
    const double ridge =
        static_cast<double>(rounded_) * rounding_.row_ridge(rounded_features(network_));
    return {gram, {std::make_shared<Rounding>(rounding_), ridge}};
  }

 private:
  /// A whole 0 has the bits of a real 0, so the sums are allocated and cleared as doubles.
  [[nodiscard]] WholeSums sums() const {
    return {static_cast<std::int64_t*>(sums_.memory.get()), order_, sums_.cols, order_};
  }

  /// The float64 matrix for what cannot wait until the end.
  Matrix so_far() {
    const Index size = network_.width() + network_.outputs();
    if (so_far_.empty()) so_far_ = zeros(job_.backend(), size, size);
    return so_far_;
  }

  void finish_piece(const Rows& piece) {
    Backend& backend = job_.backend();
    std::vector<Fate>& fates = host_fates_;
    fates.resize(static_cast<std::size_t>(piece.x.rows));
    backend.download(fates_.get(), fates.data(), piece.x.rows);
    const std::vector<Index> chosen = rows_of_fate(fates, Fate::left_out);
    rounded_ += piece.x.rows - std::ssize(chosen);
    if (piece.weights.data != nullptr) rounded_ -= std::ranges::count(fates, Fate::weightless);
    const Index step = ceil_div(most_unrounded_values, piece.x.cols + piece.y.cols);
    for (Index first = 0; first < std::ssize(chosen); first += step) {
      unrounded_.take(job_, piece,
                      std::span(chosen).subspan(first, std::min(step, std::ssize(chosen) - first)));
      if (unrounded_.values() >= most_unrounded_values)
        unrounded_.move_to(job_, network_, so_far());
    }

    rows_in_sums_ += piece.x.rows;
    if (rows_in_sums_ < most_rows_in_sums) return;
    backend.add(1, Op::plain, rounder_.gram_of(sums()), 1, so_far());
    fill(backend, sums_, 0);
    rows_in_sums_ = 0;
  }

  static constexpr Index most_unrounded_values = Index{1} << 20;
  /// Half of what `WholeSums` can hold.
  static constexpr Index most_rows_in_sums = Index{1} << 32;

  Job& job_;
  const Network& network_;
  const Rounding& rounding_;
  Rounder rounder_;
  Index order_;
  Pass pass_;
  Array sums_;                   ///< A matrix for each lane, side by side.
  std::shared_ptr<void> fates_;  ///< Of a piece's rows.
  std::vector<Fate> host_fates_;
  std::vector<std::shared_ptr<void>> blocks_;
  UnroundedRows unrounded_;
  Array so_far_;
  Index rounded_ = 0;
  Index rows_in_sums_ = 0;
};

}  // namespace

Gram rounded_gram(Job& job, const Network& network, const Rounding& rounding, Source& source,
                  Index rows, std::string_view stage) {
  return RoundedPass(job, network, rounding, rows).run(source, stage);
}

}  // namespace gprelm::detail
