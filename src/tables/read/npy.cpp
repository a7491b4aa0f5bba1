// A NumPy array as a table.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/npy_array.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {
namespace {

/// Opens the file for as long as the result lives, so that a fit of many holds few open.
NpyArray::Fetch fetch_from_file(const std::string& path, std::size_t start) {
  std::FILE* opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) fail(Code::file, "cannot read {} again; it must stay in place", path);
  const std::shared_ptr<std::FILE> file(opened, std::fclose);
  return [file, path, start](std::size_t offset, std::span<char> bytes) {
    if (!read_at(fileno(file.get()), start + offset, bytes)) refuse_damaged_npy(path);
  };
}

/// What the first reading made of the elements, so that later ones can do the same.
struct Selection {
  using Codes = std::unordered_map<double, double>;

  Shape shape{};
  std::vector<std::size_t> columns{};
  std::unordered_map<std::size_t, Codes> categories{};  ///< By request.

  /// Turns gathered rows into the reader's, in place, and returns how many are left.
  Index apply(double* values, Index rows) const {
    const std::size_t width = shape.width();
    double* end = values;
    for (const double* row = values; row < values + rows * width; row += width) {
      const std::span<const double> targets(row + shape.inputs, shape.targets);
      if (std::ranges::any_of(targets, [](double y) { return std::isnan(y); })) continue;
      if (end != row) std::copy_n(row, width, end);
      for (const auto& [i, codes] : categories) {
        const auto entry = codes.find(end[i]);
        const double unknown = std::isnan(end[i]) ? NAN : -1;
        end[i] = entry == codes.end() ? unknown : entry->second;
      }
      end += width;
    }
    return (end - values) / static_cast<Index>(width);
  }
};

class NpyTable final : public Table {
 public:
  NpyTable(Input input, const NpyArray& array)
      : input_(std::move(input)), array_(array), header_{.file = input_.name()} {
    for (std::size_t i = 0; i < array.cols(); ++i) header_.names.push_back(numbered_name(i));
    const std::size_t size = array.rows() * array.row_bytes();
    if (input_.is_plain_file()) {
      check_size(std::filesystem::file_size(header_.file), array.start() + size);
      fetch_ = fetch_from_file(header_.file, array.start());
    } else if (array.by_column()) {
      // The first row is not whole before the last column.
      do {
        spool_.append(input_.take(std::string::npos));
      } while (spool_.size() <= size && input_.fill());
      check_size(spool_.size(), size);
      fetch_ = [this](std::size_t offset, std::span<char> bytes) { spool_.read(offset, bytes); };
    } else {
      streamed_ = true;
      fetch_ = [this](std::size_t, std::span<char> bytes) {
        input_.take(bytes.size()).copy(bytes.data(), bytes.size());
      };
    }
  }

  [[nodiscard]] const Header& header() const override { return header_; }

  void start(RowReader& reader) override {
    reader.count_in_rows();
    selection_->shape = reader.shape();
    selection_->columns.assign(reader.columns().begin(), reader.columns().end());
    for (std::size_t i = 0; i < reader.columns().size(); ++i) {
      reader.suggest(i, Kind::number);
      if (reader.kind(i) == Kind::category) selection_->categories.try_emplace(i);
      const bool spelled = reader.kind(i) == Kind::category || reader.kind(i) == Kind::group ||
                           reader.kind(i) == Kind::text;
      exact_ = exact_ || (spelled && array_.has_long_integers());
    }
    replays_ = input_.is_plain_file() && !exact_ && reader.marks().empty();
  }

  bool read(RowReader& reader, Index most) override {
    const auto deadline = Input::Clock::now() + Input::patience;
    const std::size_t width = selection_->columns.size();
    const std::size_t last = std::min(array_.rows(), row_ + most);
    while (row_ < last) {
      std::size_t count = std::min(last - row_, std::max<std::size_t>(32'768 / width, 256));
      if (streamed_) count = std::min(count, rows_held(deadline));
      if (count == 0) return true;
      gathered_.resize(count * width);
      array_.gather(fetch_, row_, count, selection_->columns, gathered_.data(), exact_);
      for (const double* row = gathered_.data(); count-- > 0; row += width) {
        ++row_;
        reader.add_row([&](std::size_t i) { return value_of(reader, i, row[i]); });
      }
    }
    if (row_ < array_.rows()) return true;
    // A gzip file's checksum comes last.
    if (streamed_) check_size(input_.peek(1).size(), 0);
    return false;
  }

  [[nodiscard]] std::optional<Replay> replay() const override {
    if (!replays_) return {};
    return Replay{static_cast<Index>(array_.rows()),
                  [array = array_, path = header_.file, selection = selection_](
                      Index first, Index count, double* values) {
                    array.gather(fetch_from_file(path, array.start()), first, count,
                                 selection->columns, values);
                    return selection->apply(values, count);
                  }};
  }

 private:
  void check_size(std::size_t size, std::size_t expected) const {
    if (size < expected) refuse_damaged_npy(header_.file);
    if (size == expected) return;
    fail(Code::data, "{} has more after its first array; save each array to a file of its own",
         header_.file);
  }

  /// At least one, unless the deadline passes.
  std::size_t rows_held(Input::Clock::time_point deadline) {
    while (input_.held().size() < array_.row_bytes() && input_.is_ready(deadline)) {
      if (!input_.fill()) refuse_damaged_npy(header_.file);
    }
    return input_.held().size() / array_.row_bytes();
  }

  double value_of(RowReader& reader, std::size_t i, double gathered) {
    const auto row = static_cast<Index>(row_);
    const Kind kind = reader.kind(i);
    const double value = reader.number(i, exact_ ? array_.long_value(gathered) : gathered, row);
    if (kind == Kind::number || kind == Kind::date || kind == Kind::time || std::isnan(value) ||
        (kind == Kind::group && !exact_))
      return value;
    const std::string text = exact_ ? array_.long_text(gathered) : spelled(value);
    if (kind != Kind::category) return reader.parse(i, {text}, row);
    const double code = reader.label(i, text, row);
    if (code >= 0 && replays_) selection_->categories[i].try_emplace(value, code);
    return code;
  }

  /// As briefly as its type allows, and with one spelling of zero.
  [[nodiscard]] std::string spelled(double value) const {
    value += 0.0;
    return array_.is_float32() ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
  }

  Input input_;
  NpyArray array_;
  Header header_;
  Spool spool_;
  NpyArray::Fetch fetch_;
  bool streamed_ = false;
  bool exact_ = false;  ///< Whether it gathers integers' bits, since doubles would merge large ids.
  bool replays_ = false;
  std::shared_ptr<Selection> selection_ = std::make_shared<Selection>();
  std::vector<double> gathered_;
  std::size_t row_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_npy(Input input) {
  const NpyArray array(input);
  if (array.rows() == 0) return {};
  return std::make_unique<NpyTable>(std::move(input), array);
}

}  // namespace gprelm::tables
