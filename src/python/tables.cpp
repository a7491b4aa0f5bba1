#include "python/tables.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>

#include "gprelm/model.hpp"
#include "tables/columns/load.hpp"
#include "tables/read/groups_and_times.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace gprelm::python {
namespace {

/// A file's rows as a model takes them, and what the reader had to say.
struct ReadTable {
  Schema schema{};
  std::vector<tables::Note> notes{};
  std::shared_ptr<const tables::RowsInMemory> memory{};

  tables::Messages messages() {
    return tables::Messages([this](const tables::Note& note) { notes.push_back(note); });
  }
};

ReadTable read_for_fit(const std::filesystem::path& path, const tables::DataOptions& options) {
  ReadTable table;
  const std::vector paths{path.string()};
  tables::TrainingData data = tables::load_training_data(paths, options, table.messages());
  table.schema = std::move(data.schema);
  table.memory = std::make_shared<tables::RowsInMemory>(std::move(data.files.front()));
  return table;
}

ReadTable read_for_model(const std::filesystem::path& path, const tables::DataOptions& options,
                         const Model& model, tables::Use use) {
  ReadTable table{.schema = model.schema()};
  table.memory = std::make_shared<tables::RowsInMemory>(
      tables::load_for_model(path, options, table.schema, use, table.messages()));
  return table;
}

/// None for a part that the table lacks. The array keeps the table alive.
template <View Rows::*part>
auto part_as_array(const ReadTable& table) {
  using Array = nb::ndarray<nb::numpy, const double, nb::ndim<2>>;
  const View& view = table.memory->rows().*part;
  if (view.cols == 0) return std::optional<Array>();
  return std::optional(
      Array(view.data, {static_cast<std::size_t>(view.rows), static_cast<std::size_t>(view.cols)},
            nb::find(table), {view.row_stride, view.col_stride}));
}

void bind_reading_options(nb::module_& module) {
  using namespace tables;
  nb::enum_<Task>(module, "Task")
      .value("regression", Task::regression)
      .value("classification", Task::classification);
  nb::enum_<Use>(module, "Use")
      .value("predict", Use::predict)
      .value("score", Use::score)
      .value("update", Use::update);
  nb::class_<Dialect>(module, "Dialect")
      .def_rw("delimiter", &Dialect::delimiter)
      .def_rw("decimal", &Dialect::decimal)
      .def_rw("header_line", &Dialect::header_line)
      .def_rw("encoding", &Dialect::encoding);
  nb::class_<ColumnOptions>(module, "ColumnOptions")
      .def_rw("targets", &ColumnOptions::targets)
      .def_rw("ignored", &ColumnOptions::ignored)
      .def_rw("categorical", &ColumnOptions::categorical)
      .def_rw("weight", &ColumnOptions::weight);
  nb::class_<DataOptions>(module, "DataOptions")
      .def(nb::init())
      .def_rw("dialect", &DataOptions::dialect)
      .def_rw("columns", &DataOptions::columns)
      .def_rw("task", &DataOptions::task);
}

}  // namespace

void bind_tables(nb::module_& module) {
  bind_reading_options(module);
  nb::class_<tables::Note>(module, "Note")
      .def_ro("text", &tables::Note::text)
      .def_ro("warning", &tables::Note::warning);
  nb::class_<ReadTable>(module, "ReadTable")
      .def_prop_ro("inputs", [](const ReadTable& table) { return table.schema.inputs; })
      .def_prop_ro("targets", [](const ReadTable& table) { return table.schema.targets; })
      .def_ro("notes", &ReadTable::notes)
      .def_prop_ro("x", part_as_array<&Rows::x>)
      .def_prop_ro("y", part_as_array<&Rows::y>)
      .def_prop_ro("weights", part_as_array<&Rows::weights>);
  module.def(
      "group_code", [](const std::string& text) { return tables::group_code(text); }, "text"_a);
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  module.def("read_for_fit", read_for_fit, "path"_a, "options"_a, without_gil);
  module.def("read_for_model", read_for_model, "path"_a, "options"_a, "model"_a, "use"_a,
             without_gil);
}

}  // namespace gprelm::python
