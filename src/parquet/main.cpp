// gprelm-parquet: decodes a Parquet file for the table reader (tables/read/parquet.cpp). It is not
// for users. python/_gprelm_parquet.py is the same program over pyarrow, for pip's installations.
//
// All counts are of 64 bits, and everything is in the machine's byte order.
//
//   gprelm-parquet FILE          writes a length, and JSON with the keys `rows`, `pandas` (its
//                                metadata) and `columns` (each one's `name` and `type`).
//   gprelm-parquet FILE n0 t3    writes batches of rows, and then the count 0. A batch is its
//                                number of rows, and then each of these columns: 0 as numbers,
//                                3 as texts.
//
// Numbers are doubles, with NaN where they are missing, and dates are seconds since 1970. Texts are
// a 32-bit code for each row (-1 if missing), the count K of distinct texts, their K + 1 bounds,
// and their bytes. In place of a batch or of the JSON, a negative length brings a message of
// failure.

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Bytes that are written all together or not at all, so that a failure can take their place.
class Message {
 public:
  template <class List>
  void put(const List& values) {
    const auto bytes = std::as_bytes(std::span(values));
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }
  void put_count(std::int64_t count) { put(std::span(&count, 1)); }

  void send() {
    std::fwrite(bytes_.data(), 1, bytes_.size(), stdout);
    bytes_.clear();
  }

 private:
  std::vector<std::byte> bytes_;
};

std::string type_name(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::BOOL) return "boolean";
  if (id == arrow::Type::DICTIONARY) return "category";
  if (arrow::is_numeric(id) || arrow::is_decimal(id) || id == arrow::Type::NA ||
      id == arrow::Type::DURATION)
    return "number";
  if (arrow::is_temporal(id)) return "date";
  if (arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id)) return "text";
  return type.ToString();
}

void describe(parquet::arrow::FileReader& reader, Message& out) {
  std::shared_ptr<arrow::Schema> schema;
  check(reader.GetSchema(&schema));
  nlohmann::json columns = nlohmann::json::array();
  for (const auto& field : schema->fields())
    columns.push_back({{"name", field->name()}, {"type", type_name(*field->type())}});
  const std::string text = nlohmann::json{
      {"rows", reader.parquet_reader()->metadata()->num_rows()},
      {"pandas", schema->metadata() ? schema->metadata()->Get("pandas").ValueOr("") : ""},
      {"columns", columns}}.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  out.put_count(std::ssize(text));
  out.put(text);
}

ArrayPointer cast(const ArrayPointer& array, const std::shared_ptr<arrow::DataType>& type) {
  return value_of(arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Unsafe()));
}

/// Null unless the type is a date, a time of day or a duration.
std::shared_ptr<arrow::DataType> in_microseconds(arrow::Type::type id) {
  if (id == arrow::Type::DURATION) return arrow::duration(arrow::TimeUnit::MICRO);
  if (id == arrow::Type::TIME32 || id == arrow::Type::TIME64)
    return arrow::time64(arrow::TimeUnit::MICRO);
  return arrow::is_temporal(id) ? arrow::timestamp(arrow::TimeUnit::MICRO) : nullptr;
}

void put_numbers(ArrayPointer array, Message& out) {
  const auto timed = in_microseconds(array->type_id());
  if (timed) array = cast(cast(array, timed), arrow::int64());
  // Through text, a decimal becomes the nearest double, as it would from CSV.
  if (arrow::is_decimal(array->type_id())) array = cast(array, arrow::utf8());
  const arrow::DoubleArray doubles(cast(array, arrow::float64())->data());
  if (!timed && doubles.null_count() == 0)
    return out.put(std::span(doubles.raw_values(), doubles.length()));
  std::vector<double> values;
  values.reserve(doubles.length());
  for (const std::optional<double> value : doubles)
    values.push_back(value.value_or(NAN) / (timed ? 1e6 : 1));
  out.put(values);
}

void put_texts(const ArrayPointer& array, Message& out) {
  const arrow::DictionaryArray encoded(
      value_of(arrow::compute::DictionaryEncode(cast(array, arrow::large_utf8()))).array());
  std::vector<std::int32_t> codes;
  codes.reserve(encoded.length());
  for (const std::optional<std::int32_t> code : arrow::Int32Array(encoded.indices()->data()))
    codes.push_back(code.value_or(-1));
  out.put(codes);
  const arrow::LargeStringArray texts(encoded.dictionary()->data());
  out.put_count(texts.length());
  out.put(std::span(texts.raw_value_offsets(), texts.length() + 1));
  out.put(std::span(texts.raw_data(), texts.total_values_length()));
}

void stream(parquet::arrow::FileReader& reader, std::span<char* const> wanted, Message& out) {
  // A batch has each column once, in the file's order.
  std::map<int, int> places;
  for (const std::string_view column : wanted) places[std::stoi(std::string(column.substr(1)))];
  std::vector<int> leaves;
  for (auto& [column, place] : places) {
    place = static_cast<int>(leaves.size());
    leaves.push_back(reader.manifest().schema_fields.at(column).column_index);
  }
  reader.set_batch_size(std::clamp<std::int64_t>((1 << 19) / std::ssize(leaves), 64, 65'536));
  std::vector<int> groups(reader.num_row_groups());
  std::iota(groups.begin(), groups.end(), 0);
  const auto batches = value_of(reader.GetRecordBatchReader(groups, leaves));
  while (const auto batch = value_of(batches->Next())) {
    if (batch->num_rows() == 0) continue;
    out.put_count(batch->num_rows());
    for (const std::string_view column : wanted) {
      const ArrayPointer array = batch->column(places[std::stoi(std::string(column.substr(1)))]);
      column.starts_with('t') ? put_texts(array, out) : put_numbers(array, out);
    }
    out.send();
  }
  out.put_count(0);
}

void decode(const std::string& path, std::span<char* const> wanted) {
  // With these, only a page of each column is in memory, however large the row group.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties batches;
  batches.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.OpenFile(path, false, pages));
  const auto reader = value_of(builder.properties(batches)->Build());
  Message out;
  wanted.empty() ? describe(*reader, out) : stream(*reader, wanted, out);
  out.send();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("gprelm runs this program to read Parquet; give the file to gprelm itself\n",
               stderr);
    return 2;
  }
  try {
    decode(argv[1], std::span(argv, argc).subspan(2));
  } catch (const std::exception& error) {
    const std::string message = std::string(error.what()) + ' ';
    Message out;
    out.put_count(-std::ssize(message));
    out.put(message);
    out.send();
    return 1;
  }
}
