#pragma once

#include <optional>
#include <string_view>

#include "fit/team/team.hpp"

namespace gprelm::mpi {

/// All the ranks, from MPI's start to its end. A failure of MPI itself ends them all.
class World final : public team::Team {
 public:
  World(int& argc, char**& argv);
  ~World() override;
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::optional<int> gpu() const override { return gpu_; }
  void send(int to, std::string_view bytes) override;
  std::string receive(int from) override;

  /// This rank's share of what its machine has. Every rank must call it.
  [[nodiscard]] Compute share(Compute compute);

  /// Prints the message, and ends every rank.
  [[noreturn]] void abort(std::string_view message, int status) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  std::optional<int> gpu_;
};

}  // namespace gprelm::mpi
