// NumPy's array files, versions 1 to 3.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/read/input.hpp"

namespace gprelm::tables {

/// What an array's header says, and how to get at its elements.
class NpyArray {
 public:
  /// Fills the span with the elements' bytes from an offset.
  using Fetch = std::function<void(std::size_t, std::span<char>)>;

  /// Takes the header from the input.
  explicit NpyArray(Input& input);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] std::size_t row_bytes() const { return cols_ * size_; }
  [[nodiscard]] std::size_t start() const { return start_; }  ///< The header's length.
  [[nodiscard]] bool by_column() const { return by_column_; }
  [[nodiscard]] bool is_float32() const { return size_ == 4 && kind_ == 'f'; }

  /// Whether the elements are integers of 64 bits, not all of which a double can hold.
  [[nodiscard]] bool has_long_integers() const { return size_ == 8 && kind_ != 'f'; }
  /// Of such an element that was gathered as bits.
  [[nodiscard]] double long_value(double bits) const;
  [[nodiscard]] std::string long_text(double bits) const;

  /// Writes these columns of `count` rows from `first`, a row after another.
  void gather(const Fetch& fetch, std::size_t first, std::size_t count,
              std::span<const std::size_t> columns, double* values, bool as_bits = false) const;

  /// Writes the elements at `offsets` from each of `rows` places that are `stride` bytes apart.
  using Convert = void (*)(const char* bytes, std::size_t rows, std::size_t stride,
                           std::span<const std::size_t> offsets, double* values);

 private:
  void read_type(const std::string& file, std::string_view text);
  void read_shape(const std::string& file, std::string_view tuple, std::string_view fortran_order);

  std::size_t start_ = 0;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t size_ = 0;
  bool by_column_ = false;
  char kind_ = 'f';
  bool big_endian_ = false;
  Convert convert_ = nullptr;
};

[[noreturn]] void refuse_damaged_npy(const std::string& file);

}  // namespace gprelm::tables
