#include "python/tables.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <utility>

#include "tables/columns/categories.hpp"
#include "tables/read/missing_marks.hpp"
#include "tables/read/reading.hpp"
#include "tables/read/text_rules.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace gprelm::python {
namespace {

using namespace tables;
using Texts = std::vector<std::string>;

std::vector<std::string_view> views_of(const Texts& texts) { return {texts.begin(), texts.end()}; }

/// Each text as a number or a date: NaN where it marks a gap, and nothing where it cannot be read.
/// With them comes the metadata of a model that is to read others alike.
std::pair<std::vector<std::optional<double>>, Metadata> read_texts(const Texts& texts, Kind kind,
                                                                   const Metadata& metadata) {
  Reading reading = remembered_in(metadata);
  Evidence evidence;
  for (const std::string& text : texts) evidence.add(text, kind);
  reading.notation = evidence.notation(reading.notation);
  reading.dates = evidence.date_order(reading.dates);
  const MissingMarks marks(reading.missing);
  std::vector<std::optional<double>> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) {
    if (marks.has(text) || is_missing_number(text)) {
      values.emplace_back(NAN);
    } else {
      values.push_back(kind == Kind::date ? to_seconds(text, reading.dates)
                                          : to_number(text, reading.notation));
    }
  }
  return {std::move(values), to_metadata(reading)};
}

/// The categories in their order, and any warnings about them.
std::pair<Texts, Texts> order_categories(std::string name, Texts categories) {
  Column column{std::move(name), std::move(categories)};
  sort_categories(column.categories);
  Texts warnings;
  warn_of_lookalikes(column, Messages([&](const Note& note) { warnings.push_back(note.text); }));
  return {std::move(column.categories), std::move(warnings)};
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::enum_<Kind>(module, "Kind")
      .value("unknown", Kind::unknown)
      .value("number", Kind::number)
      .value("category", Kind::category)
      .value("date", Kind::date);
  module.attr("most_unasked_categories") = most_unasked_categories;
  module.def(
      "canonical", [](const std::string& text) { return canonical(text); }, "text"_a);
  module.def(
      "group_code", [](const std::string& text) { return group_code(text); }, "text"_a);
  module.def(
      "kind_of_texts", [](const Texts& texts) { return kind_of_texts(views_of(texts)); },
      "texts"_a);
  module.def("read_texts", read_texts, "texts"_a, "kind"_a, "metadata"_a);
  module.def("order_categories", order_categories, "name"_a, "categories"_a);
  module.def(
      "doubt_categories",
      [](const Texts& texts, Index rows) -> std::optional<std::pair<Kind, std::string>> {
        const std::optional<Doubt> doubt = doubt_categories(views_of(texts), rows);
        if (!doubt) return {};
        return std::pair(doubt->cause == Doubt::Cause::bad_dates ? Kind::date : Kind::number,
                         texts[doubt->example]);
      },
      "texts"_a, "rows"_a);
  module.def(
      "doubt_classes",
      [](const Texts& labels) {
        return std::optional<std::string>(doubt_classes(views_of(labels)));
      },
      "labels"_a);
  module.def(
      "missing_marks",
      [](const Metadata& metadata) {
        const Texts texts = remembered_in(metadata).missing;
        return std::pair(texts, MissingMarks(texts).numbers());
      },
      "metadata"_a);
}

}  // namespace gprelm::python
