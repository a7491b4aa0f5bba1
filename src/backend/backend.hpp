#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/elements.hpp"
#include "backend/matrix.hpp"
#include "backend/rounding.hpp"

namespace gprelm::detail {

enum class Op { plain, transposed };
enum class Part { whole, lower };

struct NoiseModelBlock;
struct OutputBlock;
struct Step;

struct Cell {
  Index row = 0;
  Index col = 0;
};

inline Index element_bytes(const View& table) {
  return table.type == View::Type::float32 ? sizeof(float) : sizeof(double);
}

struct Scan {
  std::optional<Cell> invalid;   ///< The first cell, row by row, that breaks its column's rule.
  std::vector<Moments> columns;  ///< Meaningless if there is one.
};

/// Memory and block operations on one device. Operations take effect in the order of the calls,
/// but may return before they do; those that hand back a result wait for it. Matrices are in the
/// back end's memory. Symmetric and triangular ones use the lower triangle. One thread at a time
/// may use a back end.
class Backend {
 public:
  virtual ~Backend() = default;

  /// `host`, or the CUDA device's number.
  [[nodiscard]] virtual int device() const = 0;

  // The loop over blocks of rows.

  using Task = std::function<void(Backend& lane, int slot, Index task)>;

  /// How many tasks run side by side.
  [[nodiscard]] virtual int lanes() const = 0;
  /// The rows in a block that keep one lane efficient.
  [[nodiscard]] virtual Index block_rows() const = 0;
  /// Runs tasks 0 to count - 1. Task t goes to slot t % lanes(), and a slot runs its tasks in
  /// order, so that sums kept per slot have the same bits every time.
  virtual void for_each(Index count, const Task& task) = 0;
  virtual void synchronize() = 0;

  // Memory. An allocation may outlive the back end.

  [[nodiscard]] virtual Index free_memory() = 0;
  /// For a job whose memory is limited: keep little beyond what is allocated, even if that is
  /// slower.
  virtual void be_frugal() {}
  [[nodiscard]] virtual std::shared_ptr<void> allocate(Index bytes) = 0;
  /// `from` is not needed after the call returns. It waits only behind megabytes of earlier
  /// uploads.
  virtual void upload(const void* from, void* to, Index bytes) = 0;
  virtual void download(const void* from, void* to, Index bytes) = 0;

  // The caller's tables.

  /// Copies a host table's values to `to`, densely and in their own type, as `upload` would.
  /// Returns the view of the copy.
  virtual View upload_table(const View& table, void* to) = 0;
  /// Checks and summarises a table on this device. `rules` are in host memory.
  virtual Scan scan(const View& table, std::span<const Rule> rules, const View& weights) = 0;
  /// In order, those rows on this device whose weight is above 0 and whose key is at most `limit`.
  virtual std::vector<KeyedRow> low_keys(const Rows& rows, std::uint64_t seed,
                                         std::uint64_t limit) = 0;
  /// The sum of `row_checksum` over rows on this device.
  virtual std::uint64_t checksum(const Rows& rows) = 0;
  /// Copies the chosen rows of a table on this device to the host, one to a column.
  virtual HostMatrix gather(const View& table, std::span<const Index> rows) = 0;
  /// out(t, r) = terms[t](table(r, terms[t].column)) * scale(0, r); `scale` may be empty. The table
  /// is on this device or on the host; a host table is not needed after the call returns.
  virtual void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out) = 0;

  // Fused feature operations.

  /// Sets each column of `phi` to scale * [z; 1] / sqrt(2), z being sigmoid(weights * input + bias)
  /// centred and scaled to norm 1 (Eq. 29, 45-47). `nodes` has a node to a row, with its bias last.
  /// `scale` may be empty. Each column of `centring` gets the mean that was taken off, then the
  /// gain that was applied.
  virtual void correlation_features(ConstMatrix nodes, ConstMatrix inputs, ConstMatrix scale,
                                    Matrix phi, Matrix centring) = 0;
  /// Turns each column of `b`, coefficients of the unscaled features in that column of `phi`, into
  /// the derivatives of their product with respect to the pre-activations. The last row stays.
  virtual void pull_back(ConstMatrix phi, ConstMatrix centring, Matrix b) = 0;
  /// a(i, j) = sigmoid(a(i, j) + bias(i, 0)).
  virtual void sigmoid(ConstMatrix bias, Matrix a) = 0;
  /// b(i, j) *= h(i, j) * (1 - h(i, j)).
  virtual void sigmoid_slope(ConstMatrix h, Matrix b) = 0;
  /// out(i, j) = kernel(products(i, j), left(0, i) + right(0, j)), in the part named. `left` is
  /// dense, and `out` may be `products`.
  virtual void kernel(const Kernel& kernel, ConstMatrix products, ConstMatrix left,
                      ConstMatrix right, Part part, Matrix out) = 0;

  /// Runs one of the operations of backend/steps.hpp.
  virtual void apply(const Step& step) = 0;

  // The steps that finish a prediction. See backend/outputs.hpp.

  /// The noise model's value at each row, from the features that the mean has already made.
  virtual void noise_model(const NoiseModelBlock& block) = 0;
  /// From the posterior's values at some rows to the caller's outputs.
  virtual void write_outputs(const OutputBlock& block) = 0;

  // Fast precision. These give the same bits on every back end. See backend/rounding.hpp.

  /// Computes some rows' features in float32, and rounds them and the targets to whole numbers.
  virtual void round_rows(const RowsToRound& rows, WholeBlock out) = 0;
  /// sums += a * a', exactly, for any number of rows. `sums` is square, of order padded(a.width).
  /// What lies above its diagonal becomes unspecified.
  virtual void whole_syrk(WholeBlock a, WholeSums sums) = 0;
  /// out(i, j) = units(i, 0) * units(j, 0) * the total of entry (i, j) of the square matrices that
  /// lie side by side in `parts`, on and below the diagonal. Above it, `out` gets zeros.
  virtual void scale_sums(WholeSums parts, ConstMatrix units, Matrix out) = 0;
  /// The products of candidate nodes' outputs with some vectors over the rows, in float32.
  virtual void score_candidates(const CandidateScoring& scoring) = 0;

  // Elementwise operations. Where `keep` is 0 the old values are not read.

  /// a = keep * a + value.
  virtual void shift(double value, double keep, Matrix a) = 0;
  /// b = alpha * op(a) + keep * b.
  virtual void add(double alpha, Op op, ConstMatrix a, double keep, Matrix b) = 0;
  /// b(i, j) *= a(i, j), or a(0, j) if `a` has one row.
  virtual void multiply(ConstMatrix a, Matrix b) = 0;
  /// Zeroes what lies above the diagonal.
  virtual void clear_upper(Matrix a) = 0;
  /// out(0, j) = alpha * |column j of a|^2 + keep * out(0, j).
  virtual void column_squares(double alpha, ConstMatrix a, double keep, Matrix out) = 0;

  // Dense operations.

  /// c = alpha * op_a(a) * op_b(b) + keep * c.
  virtual void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
                    Matrix c) = 0;
  /// c = op(a) * op(a)' + keep * c. What lies above the diagonal becomes unspecified.
  virtual void syrk(Op op, ConstMatrix a, double keep, Matrix c) = 0;
  /// b = op(factor)^-1 * b.
  virtual void trsm(Op op, ConstMatrix factor, Matrix b) = 0;
  /// potrf. False unless every pivot is finite and positive.
  [[nodiscard]] virtual bool cholesky(Matrix a) = 0;
  /// The same without waiting. Where `cholesky` would return false, some entry of the diagonal is
  /// left NaN, infinite, or not above 0.
  virtual void queue_cholesky(Matrix a) = 0;
  /// potrs: b = (factor * factor')^-1 * b.
  virtual void cholesky_solve(ConstMatrix factor, Matrix b) = 0;
  /// geqrf: leaves R on and above the diagonal, and unspecified values below.
  virtual void qr(Matrix a) = 0;
  /// syevd: returns the eigenvalues in rising order. `a` is left with their vectors if asked for.
  /// An order that is too large for the device, or for its library, is an error of `Code::memory`.
  virtual std::vector<double> eigendecompose(Matrix a, bool vectors) = 0;
};

}  // namespace gprelm::detail
