// gprelm-mpi: `fit`, with the files shared out among ranks.

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/syntax.hpp"
#include "cli/training.hpp"
#include "cli/write_model.hpp"
#include "mpi/schemas.hpp"
#include "mpi/world.hpp"

namespace gprelm::mpi {
namespace {

using cli::Code;
using cli::fail;

/// This rank's files, without those that have no rows. `header` gets the first one's names.
std::vector<std::string> own_files(const World& world, const cli::FitArguments& arguments,
                                   std::vector<std::string>& header) {
  std::vector<std::string> files;
  for (Index at = world.rank(); at < std::ssize(arguments.data); at += world.size()) {
    const std::string& file = arguments.data[at];
    if (const auto table =
            tables::open_table(file, arguments.reading.dialect, cli::table_messages())) {
      if (files.empty()) header = table->header().names;
      files.push_back(file);
    } else {
      cli::note(fmt::format("{} has no rows", file));
    }
  }
  return files;
}

/// The rows of this rank's files, with the schema of all the ranks'.
tables::TrainingData load_share(World& world, const cli::FitArguments& arguments) {
  std::vector<std::string> header;
  const std::vector<std::string> files = own_files(world, arguments, header);
  tables::DataOptions reading = cli::reading_for(arguments, arguments.options);
  tables::TrainingData data;
  if (!files.empty()) {
    data = tables::load_training_data(files, reading, cli::table_messages());
  }

  // A few rows can all differ in a category, which then looks like an identifier and is left out.
  for (const Column& input : pool(world, {header, data.schema}).inputs) {
    if (!input.categories.empty() && std::ranges::count(header, input.name) > 0 &&
        std::ranges::count(data.schema.inputs, input.name, &Column::name) == 0) {
      reading.columns.categorical.push_back(input.name);
    }
  }
  if (reading.columns.categorical != arguments.reading.columns.categorical) {
    cli::note("other ranks keep some of those columns, so this one reads its files again");
    data = tables::load_training_data(files, reading, cli::table_messages());
  }

  const Schema all = pool(world, {header, data.schema});
  if (all.inputs.empty()) {
    if (world.rank() == 0) fail(Code::data, "none of the files has rows of data");
    world.receive(0);  // Rank 0 ends the run.
  }
  if (same(data.schema, all)) return {all, std::move(data.files)};
  data = {.schema = all};
  for (const std::string& file : files) {
    data.files.push_back(tables::load_for_model(file, arguments.reading, all, tables::Use::update,
                                                cli::table_messages()));
  }
  return data;
}

std::optional<Model> fit_share(World& world, const cli::FitArguments& arguments,
                               cli::ProgressBar* bar) {
  FitOptions options = arguments.options;
  options.compute = world.share(options.compute);
  options.impute = true;
  if (bar != nullptr) options.progress = bar->callback();
  std::optional<tables::RowsInMemory> layer;
  if (arguments.layer_file) {
    options.layer_weights =
        layer.emplace(tables::load_matrix(*arguments.layer_file, cli::table_messages())).rows().x;
  }

  const tables::TrainingData data = load_share(world, arguments);
  options.schema = data.schema;
  tables::StoredSource source(data.files, cli::chunk_rows_of(options.schema, options.compute));
  return team::fit(world, source, options);
}

void run_rank(World& world, const cli::FitArguments& arguments) {
  try {
    if (world.rank() != 0) {
      fit_share(world, arguments, nullptr);
      return;
    }
    cli::write_model(
        arguments.output, cli::files_of(arguments), arguments.json,
        [&](cli::ProgressBar& bar) { return fit_share(world, arguments, &bar).value(); });
  } catch (const Error& error) {
    world.abort(error.what(), error.code() == Code::option ? 2 : 1);
  } catch (const std::exception& error) {
    world.abort(error.what(), 1);
  }
}

int run(World& world, int argc, char** argv) {
  // Rank 0 parses first, so that help and usage errors are printed once.
  if (world.rank() != 0 && team::broadcast(world, {}).empty()) return 0;
  bool started = world.rank() != 0;
  cli::Parser parser("gprelm-mpi", "Fit one model on many machines.",
                     "  mpirun -n 4 gprelm-mpi fit shard-*.npy -o model.gprelm\n");
  cli::add_fit(parser, [&](const cli::FitArguments& arguments) {
    if (arguments.like) fail(Code::option, "--like does not apply to gprelm-mpi");
    if (arguments.reading.columns.group || arguments.reading.columns.time) {
      fail(Code::option, "--group and --time do not apply to gprelm-mpi; fit on one machine");
    }
    if (std::ranges::count(cli::files_of(arguments), "-") > 0) {
      fail(Code::option, "ranks cannot share standard input (-); name files");
    }
    if (!std::exchange(started, true)) team::broadcast(world, "start");
    run_rank(world, arguments);
  });
  const int status = parser.run(argc, argv);
  if (!started) team::broadcast(world, {});
  return status;
}

}  // namespace
}  // namespace gprelm::mpi

int main(int argc, char** argv) {
  gprelm::mpi::World world(argc, argv);
  return gprelm::mpi::run(world, argc, argv);
}
