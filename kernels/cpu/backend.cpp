#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "cpu/blas.hpp"
#include "cpu/dense.hpp"
#include "cpu/features.hpp"
#include "cpu/outputs.hpp"
#include "cpu/rounding.hpp"
#include "cpu/steps.hpp"
#include "cpu/tables.hpp"

namespace gprelm::detail::cpu {
namespace {

/// A lane is this same back end with one thread.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : threads_(threads) {}

  [[nodiscard]] int device() const override { return host; }
  [[nodiscard]] int lanes() const override { return threads_; }
  [[nodiscard]] Index block_rows() const override { return 256; }

  void for_each(Index count, const Task& task) override {
    run_workers(static_cast<int>(std::min<Index>(threads_, count)), [&](int slot) {
      CpuBackend lane(1);
      for (Index next = slot; next < count; next += threads_) {
        heed_cancellation();
        task(lane, slot, next);
      }
    });
  }

  void synchronize() override {}

  Index free_memory() override { return cpu::free_memory(); }

  std::shared_ptr<void> allocate(Index bytes) override {
    // Huge pages spare large matrices most of their page faults and TLB misses.
    constexpr Index huge_page = Index{2} << 20;
    const Index alignment = bytes >= 2 * huge_page ? huge_page : 64;
    const auto size = static_cast<std::size_t>((bytes / alignment + 1) * alignment);
    void* memory = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
    if (memory == nullptr) fail(Code::memory, "out of memory: cannot allocate {} bytes", bytes);
    if (alignment == huge_page) madvise(memory, size, MADV_HUGEPAGE);
    return {memory, std::free};
  }

  void upload(const void* from, void* to, Index bytes) override {
    if (bytes > 0) std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
  void download(const void* from, void* to, Index bytes) override { upload(from, to, bytes); }

  View upload_table(const View& table, void* to) override {
    const auto copy_as = [&]<class T>(T* values) {
      for (Index row = 0; row < table.rows; ++row) {
        for (Index col = 0; col < table.cols; ++col) {
          values[row * table.cols + col] = static_cast<T>(element(table, row, col));
        }
      }
      return View::row_major(values, table.rows, table.cols);
    };
    return table.type == View::Type::float32 ? copy_as(static_cast<float*>(to))
                                             : copy_as(static_cast<double*>(to));
  }

  Scan scan(const View& table, std::span<const Rule> rules, const View& weights) override {
    // The parts do not depend on the number of threads, so neither do the bits.
    const Index block = std::clamp<Index>(16384 / std::max<Index>(table.cols, 1), 64, 2048);
    const Index part_rows = std::max(block, ceil_div(table.rows, 256));
    std::vector<Scan> parts(static_cast<std::size_t>(ceil_div(table.rows, part_rows)),
                            Scan{{}, std::vector<Moments>(rules.size())});
    const auto merge = [](Scan& total, const Scan& next) {
      if (!total.invalid) total.invalid = next.invalid;
      for (std::size_t col = 0; col < total.columns.size(); ++col) {
        total.columns[col].merge(next.columns[col]);
      }
    };
    parallel_for(useful_threads(threads_, cost(table.rows * table.cols)), std::ssize(parts),
                 [&](Index part) {
                   const Index end = std::min(table.rows, (part + 1) * part_rows);
                   for (Index row = part * part_rows; row < end; row += block) {
                     merge(parts[part],
                           scan_rows(table, rules, weights, row, std::min(end, row + block)));
                   }
                 });
    Scan total{{}, std::vector<Moments>(rules.size())};
    for (const Scan& part : parts) merge(total, part);
    return total;
  }

  std::vector<KeyedRow> low_keys(const Rows& rows, std::uint64_t seed,
                                 std::uint64_t limit) override {
    constexpr Index part_rows = 8192;
    const Index count = rows.x.rows;
    std::vector<std::vector<KeyedRow>> parts(static_cast<std::size_t>(ceil_div(count, part_rows)));
    parallel_for(useful_threads(threads_, cost(count * rows.x.cols)), std::ssize(parts),
                 [&](Index part) {
                   const Index end = std::min(count, (part + 1) * part_rows);
                   for (Index row = part * part_rows; row < end; ++row) {
                     const KeyedRow keyed = keyed_row(rows, row, seed);
                     if (keyed.key <= limit && keyed.weight > 0) parts[part].push_back(keyed);
                   }
                 });
    std::vector<KeyedRow> all;
    for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  std::uint64_t checksum(const Rows& rows) override {
    std::atomic<std::uint64_t> total = 0;
    parallel_strips(threads_, rows.x.rows, cost(rows.x.rows * rows.x.cols),
                    [&](Index first, Index count) {
                      std::uint64_t sum = 0;
                      for (Index row = first; row < first + count; ++row)
                        sum += row_checksum(rows, row);
                      total += sum;
                    });
    return total;
  }

  HostMatrix gather(const View& table, std::span<const Index> rows) override {
    HostMatrix result(table.cols, std::ssize(rows));
    each_column(result.view(), [&](Index at) {
      heed_now_and_then(at);
      for (Index col = 0; col < table.cols; ++col) result(col, at) = element(table, rows[at], col);
    });
    return result;
  }

  void encode(const View& table, const Term* terms, ConstMatrix scale, Matrix out) override {
    parallel_strips(threads_, out.cols, cost(out.size()), [&](Index first, Index count) {
      cpu::encode(table.slice(first, count), terms, scale.col_range(first, count),
                  out.col_range(first, count));
    });
  }

  void correlation_features(ConstMatrix nodes, ConstMatrix inputs, ConstMatrix scale, Matrix phi,
                            Matrix centring) override {
    gemm(1, Op::plain, nodes.col_range(0, inputs.rows), Op::plain, inputs, 0,
         phi.row_range(0, nodes.rows));
    const ConstMatrix bias = nodes.col_range(inputs.rows, 1);
    parallel_strips(threads_, phi.cols, cost(phi.size()), [&](Index first, Index count) {
      cpu::correlation_features(bias, scale.col_range(first, count), phi.col_range(first, count),
                                centring.col_range(first, count));
    });
  }

  void pull_back(ConstMatrix phi, ConstMatrix centring, Matrix b) override {
    const Index nodes = phi.rows - 1;
    each_column(b, [&](Index j) {
      double sum = 0;
      double dot = 0;
      for (Index i = 0; i < nodes; ++i) {
        sum += b(i, j);
        dot += b(i, j) * phi(i, j);
      }
      const double middle = sum / static_cast<double>(nodes);
      for (Index i = 0; i < nodes; ++i) {
        b(i, j) = node_slope(b(i, j) - middle, dot, phi(i, j), centring(0, j), centring(1, j));
      }
    });
  }

  void sigmoid(ConstMatrix bias, Matrix a) override {
    parallel_strips(threads_, a.cols, cost(a.size()),
                    [&](Index first, Index count) { sigmoids(bias, a.col_range(first, count)); });
  }

  void sigmoid_slope(ConstMatrix h, Matrix b) override {
    each_column(b, [&](Index j) {
      for (Index i = 0; i < b.rows; ++i) b(i, j) *= h(i, j) * (1 - h(i, j));
    });
  }

  void kernel(const Kernel& kernel, ConstMatrix products, ConstMatrix left, ConstMatrix right,
              Part part, Matrix out) override {
    // Short runs of columns share a triangle out evenly.
    constexpr Index run = 32;
    parallel_for(useful_threads(threads_, cost(out.size())), ceil_div(out.cols, run), [&](Index n) {
      for (Index j = n * run; j < std::min(out.cols, (n + 1) * run); ++j) {
        const Index top = part == Part::lower ? j : 0;
        kernel_values(kernel, &products(top, j), &left(0, top), right(0, j), out.rows - top,
                      &out(top, j));
      }
    });
  }

  void apply(const Step& step) override { cpu::apply(threads_, step); }

  void noise_model(const NoiseModelBlock& block) override { cpu::noise_model(threads_, block); }
  void write_outputs(const OutputBlock& block) override { cpu::write_outputs(threads_, block); }

  void round_rows(const RowsToRound& rows, WholeBlock out) override {
    cpu::round_rows(threads_, rows, out);
  }
  void whole_syrk(WholeBlock a, WholeSums sums) override { cpu::whole_syrk(threads_, a, sums); }
  void scale_sums(WholeSums parts, ConstMatrix units, Matrix out) override {
    each_column(out, [&](Index j) {
      std::fill_n(&out(0, j), j, 0.0);
      for (Index i = j; i < out.rows; ++i) {
        std::int64_t total = 0;
        for (Index col = j; col < parts.cols; col += parts.rows) total += parts(i, col);
        out(i, j) = units(i, 0) * units(j, 0) * static_cast<double>(total);
      }
    });
  }
  void score_candidates(const CandidateScoring& scoring) override {
    cpu::score_candidates(threads_, scoring);
  }

  void shift(double value, double keep, Matrix a) override {
    each_column(a, [&](Index j) {
      for (Index i = 0; i < a.rows; ++i) a(i, j) = keep == 0 ? value : keep * a(i, j) + value;
    });
  }

  void add(double alpha, Op op, ConstMatrix a, double keep, Matrix b) override {
    // Short runs of rows keep a transposed `a` in the cache.
    const Index run = op == Op::plain ? b.rows : 32;
    parallel_strips(threads_, b.cols, cost(b.size()), [&](Index first, Index count) {
      for (Index top = 0; top < b.rows; top += run) {
        const Index bottom = std::min(b.rows, top + run);
        for (Index j = first; j < first + count; ++j) {
          for (Index i = top; i < bottom; ++i) {
            const double term = alpha * (op == Op::plain ? a(i, j) : a(j, i));
            b(i, j) = keep == 0 ? term : term + keep * b(i, j);
          }
        }
      }
    });
  }

  void multiply(ConstMatrix a, Matrix b) override {
    each_column(b, [&](Index j) {
      if (a.rows == 1) {
        for (Index i = 0; i < b.rows; ++i) b(i, j) *= a(0, j);
      } else {
        for (Index i = 0; i < b.rows; ++i) b(i, j) *= a(i, j);
      }
    });
  }

  void clear_upper(Matrix a) override {
    each_column(a, [&](Index j) { std::fill_n(&a(0, j), std::min(j, a.rows), 0.0); });
  }

  void column_squares(double alpha, ConstMatrix a, double keep, Matrix out) override {
    each_column(a, [&](Index j) {
      out(0, j) = alpha * sum_of_squares(&a(0, j), a.rows) + (keep == 0 ? 0 : keep * out(0, j));
    });
  }

  void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
            Matrix c) override {
    cpu::gemm(threads_, alpha, op_a, a, op_b, b, keep, c);
  }
  void syrk(Op op, ConstMatrix a, double keep, Matrix c) override {
    cpu::syrk(threads_, 1, op, a, keep, c);
  }
  void trsm(Op op, ConstMatrix factor, Matrix b) override { cpu::trsm(threads_, op, factor, b); }
  bool cholesky(Matrix a) override { return cpu::cholesky(threads_, a); }
  void queue_cholesky(Matrix a) override {
    if (!cholesky(a)) a(0, 0) = NAN;
  }
  void cholesky_solve(ConstMatrix factor, Matrix b) override {
    cpu::cholesky_solve(threads_, factor, b);
  }
  void qr(Matrix a) override { cpu::qr(threads_, a); }
  std::vector<double> eigendecompose(Matrix a, bool vectors) override {
    return blas::syevd(a, vectors);
  }

 private:
  /// An elementwise step takes about as long as 30 flops of GEMM.
  static double cost(Index elements) { return 30 * static_cast<double>(elements); }

  template <class Body>
  void each_column(ConstMatrix a, const Body& body) const {
    parallel_strips(threads_, a.cols, cost(a.size()), [&](Index first, Index count) {
      for (Index col = first; col < first + count; ++col) body(col);
    });
  }

  int threads_;
};

}  // namespace

Backend& serial() {
  // It is never destroyed, for another thread may be using it as the process ends.
  alignas(CpuBackend) static std::array<std::byte, sizeof(CpuBackend)> place;
  static CpuBackend& backend = *new (place.data()) CpuBackend(1);
  return backend;
}

std::unique_ptr<Backend> open(int threads) { return std::make_unique<CpuBackend>(threads); }

}  // namespace gprelm::detail::cpu
