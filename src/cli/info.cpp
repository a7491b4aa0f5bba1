// The commands that only describe: info and devices.
#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"

namespace gprelm::cli {
namespace {

/// A rank that is out of reach does not keep the rest from being shown.
Rank rank_of(const Model& model, const Compute& compute) {
  try {
    return {model.rank(compute), "it needs the eigenvalues of too large a matrix"};
  } catch (const Error& error) {
    // `data`: the model was saved without what it knew of its training rows.
    if (error.code() != Code::memory && error.code() != Code::data) throw;
    return {.reason = error.what()};
  }
}

}  // namespace

void run_info(const InfoArguments& arguments) {
  const Model model = Model::load(arguments.model);
  const Rank rank = rank_of(model, arguments.compute);
  print(arguments.json ? model_json(model, rank) : model_text(model, rank));
}

void run_devices(const DevicesArguments& arguments) {
  print(arguments.json ? devices_json(devices()) : devices_text(devices()));
}

}  // namespace gprelm::cli
