// How the processor time to read a CSV file for a fit grows with ten times the rows, or the
// columns. Given a file, it prints instead the wall seconds that two threads take to read it.
#include <fmt/ostream.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "tables/columns/load.hpp"

namespace {

namespace fs = std::filesystem;

/// A file with a header and numbers of six digits, which lasts as long as this does.
class CsvFile {
 public:
  CsvFile(int rows, int columns)
      : path_(fs::temp_directory_path() /
              fmt::format("gprelm-{}-{}x{}.csv", getpid(), rows, columns)) {
    std::ofstream file(path_);
    const auto after = [&](int column) { return column == columns ? '\n' : ','; };
    for (int column = 1; column <= columns; ++column)
      fmt::print(file, "x{}{}", column, after(column));
    std::minstd_rand random(rows);
    for (int row = 0; row < rows; ++row) {
      for (int column = 1; column <= columns; ++column) {
        fmt::print(file, "0.{:06}{}", random() % 1'000'000, after(column));
      }
    }
  }
  ~CsvFile() { fs::remove(path_); }
  CsvFile(const CsvFile&) = delete;
  CsvFile& operator=(const CsvFile&) = delete;

  [[nodiscard]] double megabytes() const { return static_cast<double>(fs::file_size(path_)) / 1e6; }

  [[nodiscard]] double seconds_to_read() const {
    const gprelm::tables::Messages messages([](const gprelm::tables::Note&) {});
    const std::clock_t start = std::clock();
    const auto data = gprelm::tables::load_training_data(std::array{path_}, {}, messages);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }

 private:
  std::string path_;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare(int rows, int columns, int more_rows, int more_columns) {
  const CsvFile small(rows, columns);
  const CsvFile large(more_rows, more_columns);
  std::vector<double> small_times;
  std::vector<double> large_times;
  for (int run = 0; run < 5; ++run) {
    small_times.push_back(small.seconds_to_read());
    large_times.push_back(large.seconds_to_read());
  }
  const double seconds = median(large_times);
  fmt::print("{} x {} to {} x {}: {:.1f} times as long ({:.3f} s, {:.0f} MB/s)\n", rows, columns,
             more_rows, more_columns, seconds / median(small_times), seconds,
             large.megabytes() / seconds);
}

double wall_seconds_to_read(const std::string& path) {
  const gprelm::tables::Messages messages([](const gprelm::tables::Note&) {});
  const auto start = std::chrono::steady_clock::now();
  const auto data = gprelm::tables::load_training_data(std::array{path}, {.threads = 2}, messages);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) {
    fmt::print("{}\n", wall_seconds_to_read(argv[1]));
    return 0;
  }
  compare(20'000, 20, 200'000, 20);
  compare(20'000, 20, 20'000, 200);
  compare(400, 1000, 400, 10'000);
  compare(50, 10'000, 50, 100'000);
}
