// Options from text. This only reads their spelling: the C++ API checks their ranges.

#include "c/options.hpp"

#include <array>
#include <charconv>
#include <optional>
#include <type_traits>

#include "c/boundary.hpp"

namespace gprelm::detail::c {
namespace {

/// One option's value, and its name for messages.
struct Text {
  std::string_view name;
  std::string_view value;

  template <class T>
  [[nodiscard]] T number() const {
    T result{};
    const char* end = value.data() + value.size();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` bounds it.
    const auto [stop, error] = std::from_chars(value.data(), end, result);
    if (error == std::errc::result_out_of_range) {
      fail(Code::option, "{} is {}, which is out of range", name, value);
    }
    if (error != std::errc{} || stop != end) {
      fail(Code::option, "{} is \"{}\"; give a {}number{}", name, value,
           std::is_integral_v<T> ? "whole " : "", std::is_unsigned_v<T> ? " from 0" : "");
    }
    return result;
  }

  template <class T>
  [[nodiscard]] std::optional<T> number_or_auto() const {
    return value == "auto" ? std::nullopt : std::optional(number<T>());
  }

  template <class T>
  [[nodiscard]] std::vector<T> list() const {
    std::vector<T> numbers;
    for (std::size_t first = 0; first <= value.size();) {
      const std::string_view part = value.substr(first, value.find(',', first) - first);
      numbers.push_back(Text{name, part}.number<T>());
      first += part.size() + 1;
    }
    return numbers;
  }

  template <class T>
  [[nodiscard]] T one_of(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    return look_up(choices, value, name);
  }

  [[nodiscard]] bool flag() const {
    return one_of<bool>({{"on", true}, {"off", false}, {"1", true}, {"0", false}});
  }

  [[nodiscard]] std::array<double, 2> range() const {
    const auto ends = list<double>();
    if (ends.size() != 2) fail(Code::option, "{} is \"{}\"; give LO,HI", name, value);
    return {ends[0], ends[1]};
  }

  /// `host`, or a GPU's number.
  [[nodiscard]] int device() const {
    if (value == "cpu") return host;
    if (value == "cuda") return 0;
    constexpr std::string_view prefix = "cuda:";
    if (!value.starts_with(prefix) || value.size() == prefix.size() ||
        value.find_first_not_of("0123456789", prefix.size()) != std::string_view::npos) {
      fail(Code::option, "{} is \"{}\"; use cpu, cuda or cuda:N", name, value);
    }
    return Text{name, value.substr(prefix.size())}.number<int>();
  }
};

using Options = gprelm_options;
using Setter = void (*)(Options&, Text);

const Setter& setter_of(std::string_view name) {
  static constexpr auto setters = std::to_array<std::pair<std::string_view, Setter>>({
      {"method",
       [](Options& o, Text t) {
         o.fit.method = t.one_of<Method>({{"correlation", Method::correlation},
                                          {"rbf", Method::rbf},
                                          {"polynomial", Method::polynomial},
                                          {"elm", Method::elm},
                                          {"multilayer", Method::multilayer}});
       }},
      {"layer",
       [](Options& o, Text t) {
         o.fit.layer = t.one_of<Layer>({{"grown", Layer::grown}, {"random", Layer::random}});
       }},
      {"hidden", [](Options& o, Text t) { o.fit.hidden = t.number_or_auto<Index>(); }},
      {"layers", [](Options& o, Text t) { o.fit.layers = t.list<Index>(); }},
      {"sigma", [](Options& o, Text t) { o.fit.sigma = t.number_or_auto<double>(); }},
      {"lambda2", [](Options& o, Text t) { o.fit.lambda2 = t.number_or_auto<double>(); }},
      {"degree", [](Options& o, Text t) { o.fit.degree = t.number<Index>(); }},
      {"range", [](Options& o, Text t) { o.fit.range = t.range(); }},
      {"normalize", [](Options& o, Text t) { o.fit.normalize = t.flag(); }},
      {"seed", [](Options& o, Text t) { o.fit.seed = t.number<std::uint64_t>(); }},
      {"scale",
       [](Options& o, Text t) {
         o.fit.scale = t.one_of<Scale>(
             {{"standard", Scale::standard}, {"minmax", Scale::minmax}, {"none", Scale::none}});
       }},
      {"solver",
       [](Options& o, Text t) {
         o.fit.solver = t.one_of<Solver>(
             {{"auto", Solver::automatic}, {"primal", Solver::primal}, {"dual", Solver::dual}});
       }},
      {"precision",
       [](Options& o, Text t) {
         o.fit.precision = t.one_of<Precision>({{"auto", Precision::automatic},
                                                {"float64", Precision::float64},
                                                {"fast", Precision::fast}});
       }},
      {"impute", [](Options& o, Text t) { o.fit.impute = t.flag(); }},
      {"device", [](Options& o, Text t) { o.fit.compute.device = t.value; }},
      {"output_device", [](Options& o, Text t) { o.output_device = t.device(); }},
      {"threads", [](Options& o, Text t) { o.fit.compute.threads = t.number<int>(); }},
      {"memory", [](Options& o, Text t) { o.fit.compute.memory = t.number<Index>(); }},
      {"interval",
       [](Options& o, Text t) {
         o.predict.interval =
             t.one_of<Interval>({{"calibrated", Interval::calibrated}, {"paper", Interval::paper}});
       }},
      {"level", [](Options& o, Text t) { o.predict.level = t.number<double>(); }},
  });
  return look_up(setters, name, "the option's name");
}

void set(Options* options, const char* name, std::string_view value) {
  setter_of(not_null(name, "name"))(*not_null(options, "options"), {name, value});
}

std::vector<Column> columns_of(const gprelm_column* first, Index count, std::string_view name) {
  std::vector<Column> columns;
  for (const gprelm_column& given : span_of(first, count, name)) {
    Column& column = columns.emplace_back();
    if (given.name != nullptr) column.name = given.name;
    for (const char* category : span_of(given.categories, given.category_count, "categories")) {
      column.categories.emplace_back(not_null(category, "a category"));
    }
  }
  return columns;
}

}  // namespace

FitOptions fit_options(const Options* options) {
  return options == nullptr ? FitOptions{} : options->fit;
}

UpdateOptions update_options(const Options* options) {
  if (options == nullptr) return {};
  return {.compute = options->fit.compute, .precision = options->fit.precision};
}

PredictOptions predict_options(const Options* options) {
  if (options == nullptr) return {};
  PredictOptions result = options->predict;
  result.compute = options->fit.compute;
  return result;
}

int output_device(const Options* options) {
  return options == nullptr ? host : options->output_device;
}

}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

gprelm_status gprelm_options_create(gprelm_options** result) {
  return c::create(result, [] { return new gprelm_options; });
}

void gprelm_options_free(gprelm_options* options) { delete options; }

gprelm_status gprelm_options_set(gprelm_options* options, const char* name, const char* value) {
  return c::guarded([&] { c::set(options, name, c::not_null(value, "value")); });
}

gprelm_status gprelm_options_set_number(gprelm_options* options, const char* name, double value) {
  // The shortest text that reads back as the same double.
  return c::guarded([&] { c::set(options, name, fmt::format("{}", value)); });
}

gprelm_status gprelm_options_set_schema(gprelm_options* options, const gprelm_schema* schema) {
  return c::guarded([&] {
    c::not_null(options, "options");
    c::not_null(schema, "schema");
    options->fit.schema = {c::columns_of(schema->inputs, schema->input_count, "inputs"),
                           c::columns_of(schema->targets, schema->target_count, "targets")};
  });
}
