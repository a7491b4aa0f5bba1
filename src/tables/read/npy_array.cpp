#include "tables/read/npy_array.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>

#include "tables/messages.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/limits.hpp"

namespace gprelm::tables {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T, bool big_endian>
void convert(const char* bytes, std::size_t rows, std::size_t stride,
             std::span<const std::size_t> offsets, double* values) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::size_t offset : offsets) {
      std::array<char, sizeof(T)> copy{};
      std::memcpy(copy.data(), bytes + row * stride + offset, sizeof(T));
      if (big_endian) std::ranges::reverse(copy);
      *values++ = static_cast<double>(std::bit_cast<T>(copy));
    }
  }
}

struct Element {
  std::string_view name;
  NpyArray::Convert little;
  NpyArray::Convert big;
};

template <class T>
constexpr Element element(std::string_view name) {
  return {name, convert<T, false>, convert<T, true>};
}

constexpr std::array element_types = {
    element<double>("f8"),        element<float>("f4"),         element<std::int64_t>("i8"),
    element<std::int32_t>("i4"),  element<std::int16_t>("i2"),  element<std::int8_t>("i1"),
    element<std::uint64_t>("u8"), element<std::uint32_t>("u4"), element<std::uint16_t>("u2"),
    element<std::uint8_t>("u1"),  element<std::uint8_t>("b1")};

/// What follows `key` in the header, which is a Python dictionary.
std::string_view after(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t value = colon == std::string_view::npos
                                ? std::string_view::npos
                                : dictionary.find_first_not_of(' ', colon + 1);
  return value == std::string_view::npos ? "" : dictionary.substr(value);
}

std::vector<Index> parse_shape(std::string_view tuple) {
  tuple = tuple.substr(0, tuple.find(')'));
  std::vector<Index> shape;
  for (std::size_t i = tuple.find_first_not_of("(, L"); i != std::string_view::npos;) {
    Index size = -1;
    const char* end = std::from_chars(&tuple[i], tuple.data() + tuple.size(), size).ptr;
    if (size < 0) return {};
    shape.push_back(size);
    i = tuple.find_first_not_of(", L", end - tuple.data());
  }
  return shape;
}

}  // namespace

NpyArray::NpyArray(Input& input) {
  constexpr std::size_t longest_header = std::size_t{1} << 20U;
  const std::string_view bytes = input.peek(12);
  if (bytes.size() < 12 || bytes[6] < 1 || bytes[6] > 3) refuse_damaged_npy(input.name());
  const std::size_t before = bytes[6] == 1 ? 10 : 12;
  std::size_t length = 0;
  std::memcpy(&length, &bytes[8], before - 8);
  start_ = before + length;
  if (length > longest_header || input.peek(start_).size() < start_) {
    refuse_damaged_npy(input.name());
  }
  const std::string_view dictionary = input.take(start_).substr(before);
  read_type(input.name(), after(dictionary, "'descr'"));
  read_shape(input.name(), after(dictionary, "'shape'"), after(dictionary, "'fortran_order'"));
}

void NpyArray::read_type(const std::string& file, std::string_view text) {
  if (text.size() < 5) refuse_damaged_npy(file);
  const auto* const found = std::ranges::find(element_types, text.substr(2, 2), &Element::name);
  if (found == element_types.end() || text[4] != '\'') {
    fail(Code::data, "{}: cannot read elements of type {}; save the array as float64", file,
         quote(text.substr(0, text.find(", 'fortran_order'"))));
  }
  size_ = found->name[1] - '0';
  kind_ = found->name[0];
  big_endian_ = text[1] == '>';
  convert_ = big_endian_ ? found->big : found->little;
}

double NpyArray::long_value(double bits) const {
  return kind_ == 'i' ? static_cast<double>(std::bit_cast<std::int64_t>(bits))
                      : static_cast<double>(std::bit_cast<std::uint64_t>(bits));
}

std::string NpyArray::long_text(double bits) const {
  return kind_ == 'i' ? fmt::to_string(std::bit_cast<std::int64_t>(bits))
                      : fmt::to_string(std::bit_cast<std::uint64_t>(bits));
}

void NpyArray::read_shape(const std::string& file, std::string_view tuple,
                          std::string_view fortran_order) {
  const std::vector<Index> shape = parse_shape(tuple);
  by_column_ = fortran_order.starts_with("True");
  if (shape.empty() || (!by_column_ && !fortran_order.starts_with("False"))) {
    refuse_damaged_npy(file);
  }
  rows_ = shape[0];
  cols_ = shape.size() > 1 ? shape[1] : 1;
  if (shape.size() > 2 || cols_ == 0) {
    fail(Code::data, "{} has the shape ({}), but a table has rows and columns", file,
         fmt::join(shape, ", "));
  }
  if (cols_ > most_columns) refuse_wide_table(file);
  if (rows_ > std::numeric_limits<Index>::max() / 2 / row_bytes()) refuse_damaged_npy(file);
}

void NpyArray::gather(const Fetch& fetch, std::size_t first, std::size_t count,
                      std::span<const std::size_t> columns, double* values, bool as_bits) const {
  const Convert copy = big_endian_ ? convert<double, true> : convert<double, false>;
  // In pieces that stay in the cache, but not so small that a column's is a few bytes.
  constexpr std::size_t piece_bytes = std::size_t{1} << 18U;
  const std::size_t bytes_a_row = by_column_ ? columns.size() * size_ : row_bytes();
  const std::size_t step =
      std::min(count, std::max<std::size_t>(piece_bytes / bytes_a_row, by_column_ ? 256 : 1));
  std::vector<char> piece(step * bytes_a_row);
  std::vector<std::size_t> offsets(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    offsets[i] = (by_column_ ? i * step : columns[i]) * size_;
  }
  for (std::size_t row = first; row < first + count; row += step) {
    const std::size_t rows = std::min(step, first + count - row);
    if (!by_column_) fetch(row * row_bytes(), {piece.data(), rows * row_bytes()});
    for (std::size_t i = 0; by_column_ && i < columns.size(); ++i) {
      fetch((columns[i] * rows_ + row) * size_, {&piece[offsets[i]], rows * size_});
    }
    (as_bits ? copy : convert_)(piece.data(), rows, by_column_ ? size_ : row_bytes(), offsets,
                                values + (row - first) * columns.size());
  }
}

void refuse_damaged_npy(const std::string& file) {
  fail(Code::data, "{}: the .npy file is damaged or cut short", file);
}

}  // namespace gprelm::tables
