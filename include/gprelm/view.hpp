#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "gprelm/error.hpp"

namespace gprelm {

using Index = std::int64_t;

/// The `device` of a view of ordinary memory.
inline constexpr int host = -1;

/// A strided table in the caller's memory. The library neither changes that memory nor refers to
/// it after a call returns. With both strides left 0 it is row-major. Otherwise set both, as
/// `col_major` does: a single stride of 0 repeats one row or column.
///
/// The library's GPU work waits only for the legacy default stream. So your own work that fills a
/// view on a GPU must be finished, or be queued on that stream.
struct View {
  enum class Type { float32, float64 };

  const void* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  ///< Elements, not bytes, from one row to the next.
  Index col_stride = 0;  ///< Elements from one column to the next.
  Type type = Type::float64;
  int device = host;  ///< `host`, or a CUDA device's number.

  template <class T>
  static View row_major(const T* data, Index rows, Index cols, int device = host) {
    return {data, rows, cols, cols, 1, type_of<T>(), device};
  }

  template <class T>
  static View col_major(const T* data, Index rows, Index cols, int device = host) {
    return {data, rows, cols, 1, rows, type_of<T>(), device};
  }

  /// The same table, with the strides that two zeros stand for.
  [[nodiscard]] View with_strides() const {
    if (row_stride != 0 || col_stride != 0) return *this;
    return {data, rows, cols, cols, 1, type, device};
  }

  /// Rows `first` to `first + count - 1`. A view without data stays as it is.
  [[nodiscard]] View slice(Index first, Index count) const {
    View part = with_strides();
    if (data != nullptr) {
      const Index size = type == Type::float32 ? sizeof(float) : sizeof(double);
      part.data = static_cast<const std::byte*>(data) + first * part.row_stride * size;
      part.rows = count;
    }
    return part;
  }

 private:
  template <class T>
  static constexpr Type type_of() {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    return std::is_same_v<T, float> ? Type::float32 : Type::float64;
  }
};

/// N rows with their targets. The views must all be on one device.
struct Rows {
  View x{};        ///< N x D: numbers, or codes in the columns that have categories.
  View y{};        ///< N x M targets, or N x 1 class codes.
  View weights{};  ///< Optional N x 1 precisions: a row's noise variance is sigma^2 / weight.

  /// Optional N x 1 numbers. Rows with the same one share a patient, a site or the like, and the
  /// model's errors are then those of new groups. See docs/real-tables.md.
  View groups{};
  /// Optional N x 1 times, in any order and unit. The errors are then those of later rows.
  View times{};
};

/// Rows that come a chunk at a time, for data that is not in memory whole. The library calls a
/// source only from the calling thread. Chunks of 10,000 rows or more keep its threads busy.
///
/// `fit` makes two passes as a rule, and for the logistic likelihood up to about 50. Every pass
/// must give the same rows, in any order, or the fit throws. Groups multiply the passes by up to
/// six, and times by two. `update`, `fit_like` and `score` make one pass.
class GPRELM_CXX_API Source {
 public:
  virtual ~Source() = default;

  /// Goes back to the first row. Called before every pass.
  virtual void rewind() = 0;

  /// The next chunk, valid until the next call, or nothing at the end.
  virtual std::optional<Rows> next() = 0;
};

}  // namespace gprelm
