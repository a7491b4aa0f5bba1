// NumPy's array files, versions 1 to 3.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <utility>

#include "cli/messages.hpp"
#include "cli/table/formats.hpp"

namespace gprelm::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr auto npos = std::string_view::npos;

template <class T>
double load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(T)> copy{};
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (big_endian) std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<T>(copy));
}

struct Element {
  std::string_view name;
  double (*load)(const char*, bool);

  [[nodiscard]] Index size() const { return name[1] - '0'; }
};

constexpr std::array<Element, 11> elements = {{{"f8", load<double>},
                                               {"f4", load<float>},
                                               {"i8", load<std::int64_t>},
                                               {"i4", load<std::int32_t>},
                                               {"i2", load<std::int16_t>},
                                               {"i1", load<std::int8_t>},
                                               {"u8", load<std::uint64_t>},
                                               {"u4", load<std::uint32_t>},
                                               {"u2", load<std::uint16_t>},
                                               {"u1", load<std::uint8_t>},
                                               {"b1", load<std::uint8_t>}}};

/// What follows `key` in the header, which is a Python dictionary.
std::string_view after(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t value = colon == npos ? npos : dictionary.find_first_not_of(' ', colon + 1);
  return value == npos ? "" : dictionary.substr(value);
}

std::vector<Index> parse_shape(std::string_view tuple) {
  tuple = tuple.substr(0, tuple.find(')'));
  std::vector<Index> shape;
  for (std::size_t i = tuple.find_first_not_of("(, L"); i != npos;) {
    Index size = -1;
    const char* end = std::from_chars(&tuple[i], tuple.data() + tuple.size(), size).ptr;
    if (size < 0) return {};
    shape.push_back(size);
    i = tuple.find_first_not_of(", L", end - tuple.data());
  }
  return shape;
}

/// Replaces numbers by codes, each spelled as briefly as its type allows.
void make_categories(Cells& cells) {
  const View view = cells.view();
  std::map<double, double> code_of;
  std::vector<double> codes(view.rows);
  for (Index row = 0; row < view.rows; ++row) {
    const double value = codes[row] = value_at(view, row);
    if (std::isnan(value)) continue;
    const auto [entry, added] = code_of.try_emplace(value, code_of.size());
    if (added) {
      cells.spellings.push_back(view.type == View::Type::float32
                                    ? fmt::to_string(static_cast<float>(value))
                                    : fmt::to_string(value));
    }
    codes[row] = entry->second;
  }
  cells.values = std::move(codes);
  cells.mapping.reset();
}

class NpyTable final : public Table {
 public:
  explicit NpyTable(Input input) : contents_(input.contents()), header_{.file = input.name()} {
    const std::string_view dictionary = split_file();
    read_type(after(dictionary, "'descr'"));
    read_shape(after(dictionary, "'shape'"), after(dictionary, "'fortran_order'"));
  }

  [[nodiscard]] const Header& header() const override { return header_; }

  std::vector<Cells> read(std::span<const Request> requests) override {
    std::vector<Cells> columns;
    for (const Request& request : requests) columns.push_back(prepare(request.column));
    // In blocks of rows, so that a row-major file passes through the cache once.
    constexpr Index block = 256;
    for (Index first = 0; first < rows_; first += block) {
      for (std::size_t i = 0; i < requests.size(); ++i) {
        scan(requests[i].column, first, std::min(first + block, rows_), columns[i]);
      }
    }
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (columns[i].present == 0) continue;
      columns[i].kind = requests[i].kind == Kind::category ? Kind::category : Kind::number;
      if (columns[i].kind == Kind::category) make_categories(columns[i]);
    }
    return columns;
  }

 private:
  [[noreturn]] void damaged() const {
    fail(Code::data, "{}: the .npy file is damaged or cut short", header_.file);
  }

  /// Sets `data_` and returns the dictionary before it.
  std::string_view split_file() {
    const std::string_view bytes = contents_.bytes;
    if (bytes.size() < 12 || bytes[6] < 1 || bytes[6] > 3) damaged();
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    std::size_t length = 0;
    std::memcpy(&length, &bytes[8], start - 8);
    if (length > bytes.size() - start) damaged();
    data_ = bytes.substr(start + length);
    return bytes.substr(start, length);
  }

  void read_type(std::string_view text) {
    if (text.size() < 5) damaged();
    const auto* const found = std::ranges::find(elements, text.substr(2, 2), &Element::name);
    if (found == elements.end() || text[4] != '\'') {
      fail(Code::data, "{}: cannot read elements of type {}; save the array as float64",
           header_.file, quote(text.substr(0, text.find(", 'fortran_order'"))));
    }
    element_ = *found;
    big_endian_ = text[1] == '>';
  }

  void read_shape(std::string_view tuple, std::string_view fortran_order) {
    constexpr Index most_columns = 10'000'000;
    const std::vector<Index> shape = parse_shape(tuple);
    const bool by_column = fortran_order.starts_with("True");
    if (shape.empty() || (!by_column && !fortran_order.starts_with("False"))) damaged();
    rows_ = shape[0];
    const Index cols = shape.size() > 1 ? shape[1] : 1;
    if (shape.size() > 2 || rows_ == 0 || cols == 0 || cols > most_columns) {
      fail(Code::data, "{} has the shape ({}), but a table has rows and 1 to {} columns",
           header_.file, fmt::join(shape, ", "), most_columns);
    }
    if (std::ssize(data_) / element_.size() / cols < rows_) damaged();
    row_stride_ = by_column ? 1 : cols;
    col_stride_ = by_column ? rows_ : 1;
    for (Index column = 0; column < cols; ++column) header_.names.push_back(numbered_name(column));
  }

  [[nodiscard]] const char* address(Index row, std::size_t column) const {
    return &data_[(row * row_stride_ + column * col_stride_) * element_.size()];
  }

  [[nodiscard]] Cells prepare(std::size_t column) const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(data_.data()) % element_.size() == 0;
    if (element_.name[0] != 'f' || big_endian_ || !aligned) {
      return {.values = std::vector<double>(rows_)};
    }
    const auto type = element_.size() == 4 ? View::Type::float32 : View::Type::float64;
    return {.mapped = {address(0, column), rows_, 1, row_stride_, col_stride_, type},
            .mapping = contents_.owner};
  }

  /// Checks and counts some rows of a column, and converts them unless they are mapped.
  void scan(std::size_t column, Index first, Index last, Cells& cells) const {
    const View view = cells.view();
    for (Index row = first; row < last; ++row) {
      if (!cells.mapping) cells.values[row] = element_.load(address(row, column), big_endian_);
      const double value = value_at(view, row);
      if (std::isinf(value)) {
        fail(Code::data, "{}, row {}, {}: the value is infinite; correct it, or make it NaN",
             header_.file, row + 1, header_.describe(column));
      }
      if (!std::isnan(value)) ++cells.present;
    }
  }

  Input::Contents contents_;
  Header header_;
  std::string_view data_;
  Element element_{};
  bool big_endian_ = false;
  Index rows_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_npy(Input input) {
  return std::make_unique<NpyTable>(std::move(input));
}

}  // namespace gprelm::cli
