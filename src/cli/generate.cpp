#include <cmath>
#include <span>

#include "base/random.hpp"
#include "cli/commands.hpp"
#include "cli/friedman.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"

namespace gprelm::cli {
namespace {

using detail::Random;

/// Draws the input `x`, and returns its target.
double draw_sinc(Random& random, std::span<double> x) {
  x[0] = random.uniform(-10, 10);
  return (x[0] == 0 ? 1 : std::sin(x[0]) / x[0]) + random.uniform(-0.2, 0.2);
}

Index input_count(const GenerateArguments& arguments) {
  constexpr Index most = 1'000'000;
  const bool sinc = arguments.problem == Problem::sinc;
  const Index inputs = arguments.inputs.value_or(sinc ? 1 : friedman_inputs);
  if (sinc && inputs != 1) fail(Code::option, "--inputs {}: sinc has 1 input", inputs);
  if (!sinc && (inputs < friedman_inputs || inputs > most)) {
    fail(Code::option, "--inputs {}: friedman has from 5 to {} inputs", inputs, most);
  }
  return inputs;
}

std::string npy_header(Index rows, Index cols) {
  // The ten bytes of magic, version and length, then 118 (0x76) of text: a multiple of 64 in all.
  const std::string dictionary =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", rows, cols);
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:<117}\n", dictionary);
}

std::string csv_header(Index inputs) {
  std::string line;
  for (Index i = 1; i <= inputs; ++i) line += fmt::format("x{},", i);
  return line + "y\n";
}

void write_row(std::span<const double> row, bool binary, Output& output) {
  if (binary) {
    output.write({reinterpret_cast<const char*>(row.data()), row.size_bytes()});
    return;
  }
  for (const double& value : row) output.write(value, &value == &row.back() ? '\n' : ',');
}

}  // namespace

void run_generate(const GenerateArguments& arguments) {
  const Index inputs = input_count(arguments);
  const auto draw = arguments.problem == Problem::sinc ? draw_sinc : draw_friedman;
  const bool binary = has_extension(arguments.output, ".npy");
  Output output(arguments.output);
  output.write(binary ? npy_header(arguments.rows, inputs + 1) : csv_header(inputs));

  Random random(arguments.seed, Random::Purpose::data);
  std::vector<double> row(inputs + 1);
  for (Index i = 0; i < arguments.rows; ++i) {
    row.back() = draw(random, std::span(row).first(inputs));
    write_row(row, binary, output);
  }
  output.commit();
}

}  // namespace gprelm::cli
