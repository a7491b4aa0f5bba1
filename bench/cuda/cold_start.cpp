// A process pays once for loading cuBLAS, making a context and loading each kernel. Only a new
// process shows that cost, so these benchmarks run the command line.

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "cuda/common.hpp"
#include "cuda/suites.hpp"
#include "harness.hpp"

namespace gprelm::bench {
namespace {

/// Runs the `gprelm` that lies beside this program, with a temporary folder for its files.
class CommandLine {
 public:
  CommandLine() {
    std::string name = std::filesystem::temp_directory_path() / "gprelm-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    folder_ = name;
  }
  ~CommandLine() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;

  [[nodiscard]] std::string file(const char* name) const { return folder_ / name; }

  /// Throws, with the program's messages, unless it succeeds.
  void run(std::vector<std::string> words) const {
    words.insert(words.begin(),
                 std::filesystem::read_symlink("/proc/self/exe").replace_filename("gprelm"));
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    const std::string log = file("messages");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int status = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status == 0 && waitpid(child, &status, 0) == child && status == 0) return;
    std::ifstream messages(log);
    throw std::runtime_error(fmt::format("`{}` failed. {}", fmt::join(words, " "),
                                         std::string(std::istreambuf_iterator(messages), {})));
  }

 private:
  std::filesystem::path folder_;
};

/// A default fit on the GPU, beside one on the CPU and one that chooses for itself.
void cold_fit(benchmark::State& state, Index count) {
  const CommandLine gprelm;
  const std::string table = gprelm.file("table.npy");
  gprelm.run({"generate", "friedman", "--rows", fmt::to_string(count), "--inputs",
              fmt::to_string(inputs), "-o", table});
  const auto fit_on = [&](const char* device) {
    return timed([&, device] {
      gprelm.run({"fit", table, "-o", gprelm.file("model"), "--device", device});
    });
  };
  race(state, fit_on("cuda:0"), {{"cpu", fit_on("cpu")}, {"auto", fit_on("auto")}});
}

}  // namespace

void add_cold_starts(Index shrink) {
  // At the first size nearly all of the GPU's time is its start. At the second, `auto` has a
  // choice.
  for (const Index full : {1000, 1'000'000}) {
    const Index count = std::max<Index>(full / shrink, 30);
    add(fmt::format("cold_start/rows:{}", count), gpu_rounds,
        [=](auto& state) { cold_fit(state, count); });
  }
}

}  // namespace gprelm::bench
