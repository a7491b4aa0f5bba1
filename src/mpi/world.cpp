#include "mpi/world.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "backend/cpu.hpp"
#include "base/resources.hpp"
#include "tables/messages.hpp"

namespace gprelm::mpi {
namespace {

/// MPI counts in an int.
constexpr std::uint64_t longest_piece = std::uint64_t{1} << 30U;

int piece(std::uint64_t left) { return static_cast<int>(std::min(left, longest_piece)); }

/// The numbers of the GPUs that may work. Listing them starts none, but loads CUDA's libraries, so
/// one rank does it for its machine.
std::vector<int> usable_gpus(MPI_Comm machine, int place) {
  std::vector<int> gpus;
  if (place == 0) {
    for (int number = -1; const Device& device : devices()) {
      if (number >= 0 && device.available) gpus.push_back(number);
      ++number;
    }
  }
  auto count = static_cast<int>(gpus.size());
  MPI_Bcast(&count, 1, MPI_INT, 0, machine);
  gpus.resize(static_cast<std::size_t>(count));
  MPI_Bcast(gpus.data(), count, MPI_INT, 0, machine);
  return gpus;
}

/// This rank's share of the processors that the job was given on its machine.
int own_threads(MPI_Comm machine, int ranks) {
  const std::vector<int> own = detail::allowed_processors();
  const auto count = static_cast<int>(own.size());
  std::vector<int> counts(static_cast<std::size_t>(ranks));
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, machine);
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::vector<int> everyones(static_cast<std::size_t>(starts.back() + counts.back()));
  MPI_Allgatherv(own.data(), count, MPI_INT, everyones.data(), counts.data(), starts.data(),
                 MPI_INT, machine);
  return detail::share_of_processors(own, everyones, ranks, detail::Cgroups().processors());
}

}  // namespace

World::World(int& argc, char**& argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

World::~World() { MPI_Finalize(); }

void World::send(int to, std::string_view bytes) {
  const std::uint64_t size = bytes.size();
  MPI_Send(&size, 1, MPI_UINT64_T, to, 0, MPI_COMM_WORLD);
  for (std::uint64_t at = 0; at < size; at += longest_piece) {
    MPI_Send(&bytes[at], piece(size - at), MPI_BYTE, to, 0, MPI_COMM_WORLD);
  }
}

std::string World::receive(int from) {
  // MPI would spin, and take processors from a rank that is still at work.
  for (int arrived = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    MPI_Iprobe(from, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    if (arrived != 0) break;
  }
  std::uint64_t size = 0;
  MPI_Recv(&size, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  std::string bytes(size, '\0');
  for (std::uint64_t at = 0; at < size; at += longest_piece) {
    MPI_Recv(&bytes[at], piece(size - at), MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return bytes;
}

Compute World::share(Compute compute) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int place = 0;
  int ranks = 1;
  MPI_Comm_rank(machine, &place);
  MPI_Comm_size(machine, &ranks);
  if (compute.device == "auto" || compute.device == "cuda") {
    const std::vector<int> gpus = usable_gpus(machine, place);
    if (!gpus.empty()) gpu_ = gpus[place % gpus.size()];
    if (gpu_ && compute.device == "cuda") compute.device = fmt::format("cuda:{}", *gpu_);
  }
  const int threads = own_threads(machine, ranks);
  MPI_Comm_free(&machine);
  if (compute.threads == 0)
    compute.threads = std::min({threads, detail::usable_processors(), detail::cpu::most_threads});
  return compute;
}

void World::abort(std::string_view message, int status) const {
  std::fputs(fmt::format("error: rank {}: {}\n", rank_, tables::printable(message)).c_str(),
             stderr);
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace gprelm::mpi
