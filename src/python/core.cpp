// gprelm._core: the C++ API as Python sees it. gprelm/_core.pyi is generated from it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "base/info_fields.hpp"
#include "gprelm/gprelm.hpp"
#include "python/interpreter.hpp"
#include "python/options.hpp"
#include "python/tables.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace gprelm::python {
namespace {

/// Where this thread last predicted.
thread_local std::string last_device;

/// A view that keeps its array alive. One dimension counts as one column. The caller names the GPU,
/// because DLPack gives 0 for all managed memory.
struct Table {
  Table(nb::ndarray<nb::ro> source, std::optional<int> gpu) : array(std::move(source)) {
    const bool single = array.dtype() == nb::dtype<float>();
    if (!single && array.dtype() != nb::dtype<double>()) {
      throw nb::type_error("the array must be float32 or float64");
    }
    if (array.ndim() != 1 && array.ndim() != 2) {
      throw nb::value_error("the array must have one or two dimensions");
    }
    view = {.data = array.data(),
            .rows = array.shape_ptr()[0],
            .cols = array.ndim() == 2 ? array.shape_ptr()[1] : 1,
            .row_stride = array.stride(0),
            .col_stride = array.ndim() == 2 ? array.stride(1) : 1,
            .type = single ? View::Type::float32 : View::Type::float64,
            .device = gpu.value_or(host)};
    // To NumPy, two strides of 0 repeat one value. To the library they mean row-major.
    if (view.row_stride != 0 || view.col_stride != 0 || view.rows == 0 || view.cols == 0) return;
    if (view.rows > 1 && view.cols > 1)
      throw nb::value_error("the array repeats one value; copy it");
    (view.cols == 1 ? view.col_stride : view.row_stride) = 1;
  }

  nb::ndarray<nb::ro> array;
  View view;
};

View view_of(const Table* table) { return table == nullptr ? View{} : table->view; }

template <class T>
using Output = nb::ndarray<T, nb::c_contig>;

template <class T>
std::span<T> span_of(const Output<T>& output) {
  return output.is_valid() ? std::span(output.data(), output.size()) : std::span<T>{};
}

PyObject* exception_for(Error::Code code) {
  switch (code) {
    case Error::Code::option:
    case Error::Code::data:
      return PyExc_ValueError;
    case Error::Code::file:
      return PyExc_OSError;
    case Error::Code::memory:
      return PyExc_MemoryError;
    case Error::Code::numerical:
      return PyExc_ArithmeticError;
    default:
      return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // Unlike PyErr_SetString, this takes a file name that is not UTF-8.
    PyErr_Format(exception_for(error.code()), "%s", error.what());
  }
}

nb::dict as_dict(const Info& info) {
  nb::dict fields;
  detail::for_each_field(info, [&](const char* name, const auto& value) { fields[name] = value; });
  return fields;
}

void bind_data(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def(nb::init<nb::ndarray<nb::ro>, std::optional<int>>(), "array"_a, "gpu"_a = nb::none())
      .def_prop_ro("ndim", [](const Table& table) { return table.array.ndim(); })
      .def_prop_ro("rows", [](const Table& table) { return table.view.rows; })
      .def_prop_ro("cols", [](const Table& table) { return table.view.cols; });

  nb::class_<Column>(module, "Column")
      .def(
          "__init__",
          [](Column* column, std::string name, std::vector<std::string> categories, bool date) {
            new (column)
                Column{.name = std::move(name), .categories = std::move(categories), .date = date};
          },
          "name"_a, "categories"_a, "date"_a = false)
      .def_ro("date", &Column::date)
      .def_ro("name", &Column::name)
      .def_ro("categories", &Column::categories);
}

std::vector<std::string> predict(const Model& model, const Table& x, PredictOptions options,
                                 std::optional<int> gpu, const Output<double>& mean,
                                 const Output<double>& deviation, const Output<double>& lower,
                                 const Output<double>& upper, const Output<Index>& label,
                                 const Output<double>& probability,
                                 const Output<std::uint8_t>& novel,
                                 const Output<double>& function_deviation,
                                 const Output<double>& covariance, const Output<double>& gradient,
                                 const Output<double>& deviation_gradient,
                                 const Output<double>& draws, const Output<double>& quantiles) {
  options.progress = heed_interpreter;
  return model.predict(x.view,
                       {.mean = span_of(mean),
                        .deviation = span_of(deviation),
                        .lower = span_of(lower),
                        .upper = span_of(upper),
                        .label = span_of(label),
                        .probability = span_of(probability),
                        .novel = span_of(novel),
                        .function_deviation = span_of(function_deviation),
                        .covariance = span_of(covariance),
                        .gradient = span_of(gradient),
                        .device = gpu.value_or(host),
                        .deviation_gradient = span_of(deviation_gradient),
                        .draws = span_of(draws),
                        .quantiles = span_of(quantiles),
                        .computed_on = &last_device},
                       options);
}

void bind_model(nb::module_& module) {
  const auto output = [](const char* name) { return nb::arg(name).noconvert() = nb::none(); };
  nb::class_<Model>(module, "Model")
      .def_static("load", &Model::load, WithoutGil())
      .def("save", &Model::save, WithoutGil())
      .def("export_to", &Model::export_to, WithoutGil())
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return Model::from_bytes({bytes.c_str(), bytes.size()});
                  })
      .def("to_bytes",
           [](const Model& model) {
             const std::string bytes = [&] {
               const Unlocked unlocked;
               return model.to_bytes();
             }();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("inputs", [](const Model& model) { return model.schema().inputs; })
      .def("targets", [](const Model& model) { return model.schema().targets; })
      .def("metadata", [](const Model& model) { return model.schema().metadata; })
      .def("outputs", [](const Model& model) { return model.info().outputs; })
      .def("info", [](const Model& model) { return as_dict(model.info()); })
      .def("predict", &predict, "x"_a, "options"_a, "gpu"_a.none(), output("mean"),
           output("deviation"), output("lower"), output("upper"), output("label"),
           output("probability"), output("novel"), output("function_deviation"),
           output("covariance"), output("gradient"), output("deviation_gradient"), output("draws"),
           output("quantiles"), WithoutGil())
      .def(
          "contributions",
          [](const Model& model, const Table& x, const Output<double>& out,
             PredictOptions options) {
            options.progress = heed_interpreter;
            return model.contributions(x.view, span_of(out), options);
          },
          "x"_a, "out"_a.noconvert(), "options"_a, WithoutGil())
      .def(
          "hidden_layer",
          [](const Model& model, const Table& x, const Output<double>& out, std::optional<int> gpu,
             const Compute& compute) {
            return model.hidden_layer(x.view, span_of(out), gpu.value_or(host), compute,
                                      heed_interpreter);
          },
          "x"_a, "out"_a.noconvert(), "gpu"_a.none(), "compute"_a, WithoutGil())
      .def(
          "kernel_matrix",
          [](const Model& model, const Table& x, const Table& y, const Output<double>& out,
             std::optional<int> gpu, const Compute& compute) {
            return model.kernel_matrix(x.view, y.view, span_of(out), gpu.value_or(host), compute,
                                       heed_interpreter);
          },
          "x"_a, "y"_a, "out"_a.noconvert(), "gpu"_a.none(), "compute"_a, WithoutGil());
}

void bind_fits(nb::module_& module) {
  module.def(
      "fit",
      [](const Table& x, const Table& y, const Table* weights, const Table* groups,
         const Table* times, std::vector<Column> inputs, std::vector<Column> targets,
         std::map<std::string, std::string> metadata, const Table* layer_weights,
         FitOptions options) {
        options.schema = {std::move(inputs), std::move(targets), std::move(metadata)};
        options.layer_weights = view_of(layer_weights);
        options.progress = heed_interpreter;
        return fit({x.view, y.view, view_of(weights), view_of(groups), view_of(times)}, options);
      },
      "x"_a, "y"_a, "weights"_a.none(), "groups"_a.none(), "times"_a.none(), "inputs"_a,
      "targets"_a, "metadata"_a, "layer_weights"_a.none(), "options"_a, WithoutGil());

  using Continuation = Model (*)(const Model&, const Rows&, const UpdateOptions&);
  const auto define = [&](const char* name, Continuation function) {
    module.def(
        name,
        [function](const Model& model, const Table& x, const Table& y, const Table* weights,
                   const Table* groups, const Table* times, UpdateOptions options) {
          options.progress = heed_interpreter;
          return function(
              model, {x.view, y.view, view_of(weights), view_of(groups), view_of(times)}, options);
        },
        "model"_a, "x"_a, "y"_a, "weights"_a.none(), "groups"_a.none(), "times"_a.none(),
        "options"_a, WithoutGil());
  };
  define("update", update);
  define("fit_like", fit_like);

  module.def(
      "merge",
      [](const std::vector<Model>& models, UpdateOptions options) {
        options.progress = heed_interpreter;
        return merge(models, options);
      },
      WithoutGil());
}

}  // namespace
}  // namespace gprelm::python

NB_MODULE(_core, module) {
  using namespace gprelm::python;
  // Daemon threads and tracebacks may hold a model until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = GPRELM_VERSION_STRING;
  module.def("last_device", [] { return last_device; });
  stop_calls_at_exit();
  bind_data(module);
  bind_options(module);
  bind_model(module);
  bind_fits(module);
#ifndef GPRELM_WITHOUT_TABLES  // See bench/gpu_arrays.py.
  bind_tables(module);
#endif
}
