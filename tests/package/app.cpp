// The same program as app.c.

#include <cstdio>
#include <gprelm/gprelm.hpp>
#include <iostream>

int main(int count, char** arguments) try {
  if (count != 3) return 2;
  std::vector<double> table;
  for (double value = 0; std::cin >> value; std::cin.ignore()) table.push_back(value);
  constexpr gprelm::Index inputs = 5;
  const gprelm::Index rows = std::ssize(table) / (inputs + 1);
  const gprelm::View x{table.data(), rows, inputs, inputs + 1, 1};
  if (std::string_view(arguments[1]) == "fit") {
    gprelm::fit({x, {table.data() + inputs, rows, 1, inputs + 1, 1}}).save(arguments[2]);
    return 0;
  }
  std::vector out(4, std::vector<double>(rows));
  std::vector<std::uint8_t> novel(rows);
  gprelm::Model::load(arguments[2])
      .predict(
          x,
          {.mean = out[0], .deviation = out[1], .lower = out[2], .upper = out[3], .novel = novel});
  for (gprelm::Index row = 0; row < rows; ++row) {
    std::printf("%.17g,%.17g,%.17g,%.17g,%d\n", out[0][row], out[1][row], out[2][row], out[3][row],
                novel[row]);
  }
} catch (const gprelm::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
