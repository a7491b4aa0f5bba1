// A libFuzzer target: any bytes must give a table that the library can take, or an `Error`.
// Run it as `gprelm_fuzz_table FOLDER`, with a few small tables in the folder.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "tables/columns/load.hpp"
#include "tables/messages.hpp"

namespace gprelm::tables {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void check_note(const Note& note) { require(is_utf8(note.text)); }

/// Every value is missing, a finite number, or a code of its column.
void check(const View& view, const std::vector<Column>& columns, double lowest_code) {
  require(view.cols == std::ssize(columns));
  for (Index i = 0; i < view.rows * view.cols; ++i) {
    const Index row = i / view.cols;
    const Index col = i % view.cols;
    const double value =
        static_cast<const double*>(view.data)[row * view.row_stride + col * view.col_stride];
    const auto codes = static_cast<double>(columns[col].categories.size());
    require(std::isnan(value) ||
            (codes == 0 ? std::isfinite(value) : value >= lowest_code && value < codes));
  }
}

void check(const StoredRows& file, const Schema& schema, double lowest_code) {
  const RowsInMemory whole(file);
  check(whole.rows().x, schema.inputs, lowest_code);
  if (whole.rows().y.data != nullptr) check(whole.rows().y, schema.targets, lowest_code);
}

/// The options are drawn from the bits of one byte.
DataOptions options_of(unsigned bits) {
  DataOptions options;
  if ((bits & 3U) == 3U) options.task = Task::classification;
  if ((bits & 12U) == 12U) options.dialect.decimal = ',';
  if ((bits & 48U) == 48U) options.dialect.header_line = bits & 3U;
  if ((bits & 192U) == 192U) options.columns = {.targets = {"1"}, .categorical = {"2"}};
  options.effects = (bits & 2U) != 0;
  options.threads = (bits & 1U) != 0 ? 2 : 1;
  if ((bits & 20U) == 20U) options.dialect.missing = {"-1", "x"};
  if ((bits & 40U) == 40U) options.dialect.dates = DateOrder::ymd;
  if (bits == 129U) options.dialect.encoding = "UTF-16";
  return options;
}

void read_for_a_model(const std::string& path, const DataOptions& options, const Schema& schema) {
  for (const Use use : {Use::predict, Use::score}) {
    try {
      check(load_for_model(path, options, schema, use, Messages(check_note)), schema, -1);
    } catch (const Error& error) {
      require(is_utf8(error.what()));
    }
  }
}

void read_every_way(const std::string& path, const DataOptions& options) {
  Schema schema{.inputs = {{.name = "a"}, {.name = "c", .categories = {"1", "NA", "red"}}},
                .targets = {{.name = "y"}}};
  read_for_a_model(path, options, schema);
  try {
    const TrainingData data = load_training_data(std::array{path}, options, Messages(check_note));
    check(data.files.front(), data.schema, 0);
    schema = data.schema;
  } catch (const Error& error) {
    require(is_utf8(error.what()));
    return;
  }
  read_for_a_model(path, options, schema);
}

}  // namespace
}  // namespace gprelm::tables

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace gprelm::tables;
  static const int file = memfd_create("table", 0);
  if (size == 0) return 0;
  // The last byte chooses the options, so any file that ends in a line feed is a seed as it is.
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes, size - 1, 0) >= 0);
  read_every_way("/proc/self/fd/" + std::to_string(file), options_of(bytes[size - 1]));
  return 0;
}
