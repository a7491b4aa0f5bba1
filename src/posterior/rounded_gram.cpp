#include "posterior/rounded_gram.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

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

/// Rows that could not be rounded. They wait in host memory until they are enough for a pass.
class LeftOut {
 public:
  void take(Job& job, const Rows& rows, std::span<const Index> chosen) {
    Backend& home = job.home_of(rows.x);
    append(x_, home.gather(rows.x, chosen));
    append(y_, home.gather(rows.y, chosen));
    append(weights_, rows.weights.data == nullptr ? HostMatrix(1, std::ssize(chosen), 1)
                                                  : home.gather(rows.weights, chosen));
  }

  [[nodiscard]] Index values() const { return x_.view().size() + y_.view().size(); }

  void move_to(Job& job, const Network& network, Matrix gram) {
    if (x_.cols == 0) return;
    WholeTable source({x_.table(), y_.table(), weights_.table()});
    add_to_gram(job, network, source, x_.cols, gram);
    *this = {};
  }

 private:
  static void append(HostMatrix& to, const HostMatrix& more) {
    to.rows = more.rows;
    to.cols += more.cols;
    to.values.insert(to.values.end(), more.values.begin(), more.values.end());
  }

  HostMatrix x_;
  HostMatrix y_;
  HostMatrix weights_;
};

/// A `Rounding` in a back end's memory: from rows to whole numbers, and from their sums back.
/// See `RowsToRound` for the order of the whole numbers, and for u.
class Grid {
 public:
  Grid(Backend& backend, const Network& network, const Rounding& rounding)
      : backend_(backend),
        nodes_(network.nodes.cols),
        extras_(1 + network.outputs()),
        digits_(Digits::beside(rounding.bits)),
        layer_(backend, network.nodes),
        units_(RowsToRound::width(nodes_, network.outputs(), rounding.bits), 1),
        centres_(nodes_ + extras_, 1) {
    const double root = std::sqrt(rounding.weight);
    std::vector<float> values(static_cast<std::size_t>(2 * padded(nodes_)));
    for (Index node = 0; node < nodes_; ++node) {
      const auto gain = static_cast<float>(largest_whole(rounding.bits) / rounding.spans(1, node));
      values[node] = static_cast<float>(rounding.spans(0, node));
      values[padded(nodes_) + node] = gain;
      units_(node, 0) = root / gain;
      centres_(node, 0) = values[node] / root_half;
    }
    features_ = upload<float>(backend, values);

    // Extras have bits to spare, so they leave room for rows of four times the weight. A gain that
    // is a power of 2 keeps a weight of 1 exact.
    HostMatrix extras(2, extras_);
    for (Index extra = 0; extra < extras_; ++extra) {
      const double reach = 2 * root * (extra == 0 ? 1 : rounding.spans(1, nodes_ + extra - 1));
      extras(0, extra) = extra == 0 ? 0 : rounding.spans(0, nodes_ + extra - 1);
      extras(1, extra) = std::ldexp(1.0, std::ilogb(digits_.largest / reach));
      centres_(nodes_ + extra, 0) = extras(0, extra) / root_half;
      // The correlation's last feature is u times `root_half`, so u is summed as that.
      double unit = (extra == 0 ? root_half : 1) / extras(1, extra);
      for (int place = 0; place < digits_.count; ++place, unit /= 2 * digits_.largest) {
        units_(digit(place) + extra, 0) = unit;
      }
    }
    extra_spans_ = upload<double>(backend, extras.values);

    // A row must keep five bits, or its errors would follow its values instead of averaging out.
    rows_ = {.layer = layer_.layer(),
             .correlates = network.correlates(),
             .centres = features_.get(),
             .gains = features_.get() + padded(nodes_),
             .extras = {extra_spans_.get(), 2, extras_, 2},
             .root_gain = 1 / root,
             .least_root = std::ldexp(1.0, 5 - rounding.bits)};
  }

  [[nodiscard]] Index width() const { return units_.rows; }

  [[nodiscard]] RowsToRound rows_of(const Block& block, Fate* fates) const {
    RowsToRound rows = rows_;
    rows.inputs = block.inputs;
    rows.roots = block.roots;
    rows.targets = block.both;
    rows.fates = fates;
    return rows;
  }

  /// The Gram matrix of [Phi Y] that the whole numbers' sums stand for.
  [[nodiscard]] Array gram_of(WholeSums sums) const {
    const Array all = make_array(backend_, width(), width());
    backend_.scale_sums(sums, borrow(backend_, units_.view()), all);
    add_digits(all);
    Index size = nodes_ + extras_;
    add_centres(all.block(0, 0, size, size));
    if (!rows_.correlates) {  // There is no constant feature, so the outputs take the place of u.
      const Index outputs = extras_ - 1;
      const Array rows = clone(backend_, all.block(nodes_ + 1, 0, outputs, size--));
      copy(backend_, rows.col_range(0, nodes_), all.block(nodes_, 0, outputs, nodes_));
      copy(backend_, rows.col_range(nodes_ + 1, outputs),
           all.block(nodes_, nodes_, outputs, outputs));
    }
    return {all.block(0, 0, size, size), all.memory};
  }

 private:
  /// Where the extras' digits of one place start.
  [[nodiscard]] Index digit(int place) const { return nodes_ + place * extras_; }

  /// Adds the products of the later digits to those of the first ones.
  void add_digits(Matrix all) const {
    const Matrix among_extras = all.block(nodes_, nodes_, extras_, extras_);
    for (int place = 1; place < digits_.count; ++place) {
      const Matrix rows = all.row_range(digit(place), extras_);
      backend_.add(1, Op::plain, rows.col_range(0, nodes_), 1,
                   all.block(nodes_, 0, extras_, nodes_));
      for (int other = 0; other <= place; ++other) {
        const ConstMatrix products = rows.col_range(digit(other), extras_);
        backend_.add(1, Op::plain, products, 1, among_extras);
        if (other < place) backend_.add(1, Op::transposed, products, 1, among_extras);
      }
    }
  }

  /// A row was a + u c, and `gram` has the sum of a a'. With p the sum of u a, which is u's own row
  /// and column, the rest is c q' + q c' for q = p + (the sum of u^2) c / 2.
  void add_centres(Matrix gram) const {
    const ConstArray centres = borrow(backend_, centres_.view());
    const Array both = make_array(backend_, gram.rows, 3);  // c, q, c.
    const Matrix q = both.col_range(1, 1);
    copy(backend_, centres, both.col_range(0, 1));
    copy(backend_, centres, both.col_range(2, 1));
    backend_.add(1, Op::transposed, gram.block(nodes_, 0, 1, nodes_), 0, q.row_range(0, nodes_));
    copy(backend_, gram.block(nodes_, nodes_, extras_, 1), q.row_range(nodes_, extras_));
    backend_.gemm(0.5, Op::plain, centres, Op::plain, gram.block(nodes_, nodes_, 1, 1), 1, q);
    backend_.gemm(1, Op::plain, both.col_range(0, 2), Op::transposed, both.col_range(1, 2), 1,
                  gram);
  }

  Backend& backend_;
  Index nodes_;
  Index extras_;
  Digits digits_;
  Float32Nodes layer_;
  HostMatrix units_;    ///< What each whole number's 1 stands for.
  HostMatrix centres_;  ///< Of the features and the extras, in units of u as it is summed.
  std::shared_ptr<const float> features_;  ///< Their centres, then their gains.
  std::shared_ptr<const double> extra_spans_;
  RowsToRound rows_;
};

class RoundedPass {
 public:
  RoundedPass(Job& job, const Network& network, const Rounding& rounding, Index rows)
      : job_(job),
        network_(network),
        rounding_(rounding),
        grid_(job.backend(), network, rounding),
        order_(padded(grid_.width())),
        // Whole numbers take a quarter of the room, so blocks can be longer.
        pass_(job, network, rows,
              {.spare_rows = order_ / 4,
               .lane_values = static_cast<double>(order_ * order_),
               .depth = Depth::last_inputs,
               .block_scale = 2}),
        sums_(zeros(job.backend(), order_, pass_.lanes() * order_)),
        fates_(job.backend().allocate(std::min(rows, Pieces::most_rows))) {
    for (int lane = 0; lane < pass_.lanes(); ++lane) {
      blocks_.push_back(job.backend().allocate(WholeBlock::bytes(order_, pass_.block_rows())));
    }
  }

  Gram run(Source& source, std::string_view stage) {
    Pieces pieces(source, [&](const Rows& piece) { finish_piece(piece); });
    pass_.run(pieces, stage, [&](const Block& block) {
      const WholeBlock whole{blocks_[block.slot].get(), grid_.width(), block.count, rounding_.bits};
      Fate* fates = static_cast<Fate*>(fates_.get()) + (block.first - pieces.first());
      block.lane.round_rows(grid_.rows_of(block, fates), whole);
      block.lane.whole_syrk(whole, sums().col_range(block.slot * order_, order_));
    });
    blocks_.clear();
    const Array gram = grid_.gram_of(sums());
    sums_ = {};
    if (!so_far_.empty()) job_.backend().add(1, Op::plain, so_far_, 1, gram);
    left_out_.move_to(job_, network_, gram);
    if (rounded_ == 0) return {gram};
    return {gram, std::make_shared<Rounding>(rounding_),
            static_cast<double>(rounded_) * rounding_.row_ridge(network_.nodes.cols)};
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
    std::vector<Fate> fates(static_cast<std::size_t>(piece.x.rows));
    backend.download(fates_.get(), fates.data(), piece.x.rows);
    const Index rounded = std::ranges::count(fates, Fate::rounded);
    rounded_ += rounded;
    std::vector<Index> chosen;
    for (Index row = 0; row < piece.x.rows && rounded < piece.x.rows; ++row) {
      if (fates[row] == Fate::left_out) chosen.push_back(row);
    }
    const Index step = ceil_div(most_values_left_out, piece.x.cols + piece.y.cols);
    for (Index first = 0; first < std::ssize(chosen); first += step) {
      left_out_.take(job_, piece,
                     std::span(chosen).subspan(first, std::min(step, std::ssize(chosen) - first)));
      if (left_out_.values() >= most_values_left_out) left_out_.move_to(job_, network_, so_far());
    }

    rows_in_sums_ += piece.x.rows;
    if (rows_in_sums_ < most_rows_in_sums) return;
    backend.add(1, Op::plain, grid_.gram_of(sums()), 1, so_far());
    backend.shift(0, 0, sums_);
    rows_in_sums_ = 0;
  }

  static constexpr Index most_values_left_out = Index{1} << 20;
  /// Half of what `WholeSums` can hold.
  static constexpr Index most_rows_in_sums = Index{1} << 32;

  Job& job_;
  const Network& network_;
  const Rounding& rounding_;
  Grid grid_;
  Index order_;
  Pass pass_;
  Array sums_;                   ///< A matrix for each lane, side by side.
  std::shared_ptr<void> fates_;  ///< Of a piece's rows.
  std::vector<std::shared_ptr<void>> blocks_;
  LeftOut left_out_;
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
