#include "tables/read/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace gprelm::tables {

ChildProcess::ChildProcess(std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    start_error_ = errno;
    return;
  }
  output_ = ends[0];
  fcntl(output_, F_SETPIPE_SZ, 1 << 20);  // Each process then waits less often for the other.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  start_error_ = posix_spawnp(&process_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
}

ChildProcess::~ChildProcess() {
  if (start_error_ == 0) {
    kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  }
  if (output_ >= 0) close(output_);
}

bool ChildProcess::read(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(output_, bytes.data(), bytes.size()));
    if (got <= 0) return false;
    bytes = bytes.subspan(got);
  }
  return true;
}

}  // namespace gprelm::tables
