#include "cli/prediction_table.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/option_parsers.hpp"
#include "cli/messages.hpp"

namespace gprelm::cli {
namespace {

constexpr std::array<const char*, 4> regression_columns = {"prediction", "std", "lower", "upper"};

}  // namespace

PredictionTable::PredictionTable(const Model& model, const PredictArguments& arguments)
    : model_(model),
      arguments_(arguments),
      options_(arguments.options),
      values_(model.schema().classifies() || !model.info().has_variance
                  ? 1
                  : regression_columns.size()) {
  for (const std::string& label : model.schema().targets.front().categories)
    labels_.push_back(csv_field(label) + ',');
  for (const std::string& text : arguments.quantiles)
    options_.quantiles.push_back(detail::parse_number(text));
  if (!arguments.quantiles.empty() && values_.size() == 1) {
    fail(Code::option, "--quantiles does not apply to {}",
         labels_.empty() ? "a model with sigma 0, which has no variance" : "classes");
  }
}

Index PredictionTable::values_per_row() const {
  const Index explained = arguments_.contributions ? model_.info().inputs + 1 : 0;
  // A text takes about as much room as eight values.
  return (std::ssize(values_) + std::ssize(options_.quantiles) + explained) *
             model_.info().outputs +
         8 * std::ssize(arguments_.reading.columns.kept);
}

std::string PredictionTable::prefix_of(Index output) const {
  const std::vector<Column>& targets = model_.schema().targets;
  if (!labels_.empty()) return "p_" + targets.front().categories[output] + '_';
  return targets.size() > 1 ? targets[output].name + '_' : "";
}

std::vector<std::string> PredictionTable::usual_names() const {
  std::vector<std::string> names;
  if (!labels_.empty()) names.emplace_back("prediction");
  for (const std::string& label : model_.schema().targets.front().categories)
    names.push_back("p_" + label);
  for (Index output = 0; output < model_.info().outputs && labels_.empty(); ++output) {
    for (const char* name : std::span(regression_columns).first(values_.size()))
      names.push_back(prefix_of(output) + name);
  }
  if (model_.info().has_variance) names.emplace_back("novel");
  return names;
}

std::vector<std::string> PredictionTable::added_names() const {
  std::vector<std::string> names;
  for (Index output = 0; output < model_.info().outputs; ++output) {
    for (const std::string& text : arguments_.quantiles)
      names.push_back(prefix_of(output) + "q_" + text);
  }
  for (Index output = 0; output < model_.info().outputs && arguments_.contributions; ++output) {
    for (const Column& input : model_.schema().inputs)
      names.push_back(prefix_of(output) + "from_" + input.name);
    names.push_back(prefix_of(output) + "baseline");
  }
  return names;
}

std::string PredictionTable::header_line(std::span<const std::string> kept_names) const {
  const std::vector<std::string> usual = usual_names();
  const std::vector<std::string> added = added_names();
  std::set<std::string> taken(usual.begin(), usual.end());
  std::string line;
  for (const std::span<const std::string> names :
       {kept_names, std::span(usual), std::span(added)}) {
    for (const std::string& name : names) {
      if (names.data() != usual.data() && !taken.insert(name).second) {
        fail(Code::option,
             "the output would have two columns named {}; ask for it once, or rename the one to "
             "keep",
             quote(name));
      }
      line += csv_field(name) + ',';
    }
  }
  line.back() = '\n';
  return line;
}

std::vector<std::string> PredictionTable::compute(const View& x) {
  const auto size = static_cast<std::size_t>(x.rows * model_.info().outputs);
  for (std::vector<double>& values : values_) values.resize(size);
  novel_.resize(model_.info().has_variance ? x.rows : 0);
  quantiles_.resize(size * options_.quantiles.size());
  Outputs outputs{.novel = novel_, .quantiles = quantiles_};
  if (!labels_.empty()) {
    codes_.resize(x.rows);
    outputs.label = codes_;
    outputs.probability = values_[0];
  } else {
    outputs.mean = values_[0];
  }
  if (values_.size() > 1) {
    outputs.deviation = values_[1];
    outputs.lower = values_[2];
    outputs.upper = values_[3];
  }
  if (arguments_.contributions) {
    PredictOptions stoppable = options_;
    stoppable.progress = [](const Progress& /*progress*/) {
      DeferredStop::check();
      return true;
    };
    contributions_.resize(size * (x.cols + 1));
    model_.contributions(x, contributions_, stoppable);
  }
  return model_.predict(x, outputs, options_);
}

Index PredictionTable::novel_rows() const { return std::ranges::count(novel_, 1); }

void PredictionTable::write(std::span<const std::string> kept, Output& output) const {
  const auto outputs = static_cast<std::size_t>(model_.info().outputs);
  const std::size_t rows = values_[0].size() / outputs;
  const std::size_t numbers =
      outputs * values_.size() + (novel_.size() + quantiles_.size() + contributions_.size()) / rows;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto part_of = [&](const auto& all) {
      return std::span(all).subspan(row * (all.size() / rows), all.size() / rows);
    };
    std::size_t left = numbers;
    const auto put = [&](double value) { output.write(value, --left == 0 ? '\n' : ','); };
    for (const std::string& field : part_of(kept)) output.write(csv_field(field) + ',');
    if (!labels_.empty()) output.write(labels_[codes_[row]]);
    for (std::size_t at = row * outputs; at < (row + 1) * outputs; ++at) {
      for (const std::vector<double>& values : values_) put(values[at]);
    }
    std::ranges::for_each(part_of(novel_), put);
    std::ranges::for_each(part_of(quantiles_), put);
    std::ranges::for_each(part_of(contributions_), put);
  }
}

}  // namespace gprelm::cli
