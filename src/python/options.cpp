#include "python/options.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stdexcept>

#include "base/option_table.hpp"

namespace nb = nanobind;

namespace gprelm::python {
namespace {

// What a Python value must be to fill a field of each type.
const char* wanted_for(bool) { return "True or False"; }
const char* wanted_for(int) { return "a whole number"; }
const char* wanted_for(Index) { return "a whole number"; }
const char* wanted_for(std::uint64_t) { return "a whole number from 0 to 2**64 - 1"; }
const char* wanted_for(double) { return "a number"; }
const char* wanted_for(const std::string&) { return "a string"; }
const char* wanted_for(const std::array<double, 2>&) { return "two numbers"; }
const char* wanted_for(const std::vector<Index>&) { return "a list of whole numbers"; }
const char* wanted_for(const std::vector<double>&) { return "a list of numbers"; }

template <class T, class Parse>
void set_field(T& field, const Parse& /*parser*/, nb::handle value) {
  if (!nb::try_cast(value, field)) throw nb::type_error(wanted_for(field));
}

template <class T, class Enum>
void set_field(T& field, const detail::Choice<Enum>& choice, nb::handle value) {
  std::string_view word;
  const std::optional<Enum> chosen = nb::try_cast(value, word) ? choice.find(word) : std::nullopt;
  if (!chosen) throw nb::type_error(("one of " + choice.joined(", ")).c_str());
  field = *chosen;
}

/// Takes the command line's text, or a list of names.
template <class Parse>
void set_field(std::vector<NodeKind>& field, const Parse& parse, nb::handle value) {
  constexpr const char* wanted = "one or more of ridge, box and local, as a list or as 'ridge,box'";
  try {
    std::vector<std::string> names;
    if (std::string_view text; nb::try_cast(value, text)) {
      field = parse(text);
    } else if (nb::try_cast(value, names) && !names.empty()) {
      field.resize(names.size());
      std::ranges::transform(names, field.begin(), detail::parse_node_kind);
    } else {
      throw nb::type_error(wanted);
    }
  } catch (const std::invalid_argument&) {
    throw nb::type_error(wanted);
  }
}

/// A field that is to be set, whether or not it is optional.
template <class T>
T& engaged(T& field) {
  return field;
}
template <class T>
T& engaged(std::optional<T>& field) {
  return field.emplace();
}

template <class Options>
void bind_option_struct(nb::module_& module, const char* class_name) {
  const auto names = [](Options& options) {
    std::vector<std::string_view> list;
    detail::for_each_option(options, [&](auto&, const auto&, const detail::Option& option) {
      list.push_back(option.name);
    });
    return list;
  };
  const auto set = [](Options& options, const std::string& name, nb::handle value) {
    bool known = false;
    detail::for_each_option(options,
                            [&](auto& field, const auto& parser, const detail::Option& option) {
                              if (option.name != name) return;
                              known = true;
                              set_field(engaged(field), parser, value);
                            });
    if (!known) throw nb::key_error(name.c_str());
  };
  nb::class_<Options>(module, class_name)
      .def(nb::init())
      .def("names", names)
      .def("set", set, nb::arg("name"), nb::arg("value"),
           "Sets one of `names()`, or raises a TypeError that says what the value must be.");
}

}  // namespace

void bind_options(nb::module_& module) {
  bind_option_struct<Compute>(module, "Compute");
  bind_option_struct<FitOptions>(module, "FitOptions");
  bind_option_struct<UpdateOptions>(module, "UpdateOptions");
  bind_option_struct<PredictOptions>(module, "PredictOptions");
}

}  // namespace gprelm::python
