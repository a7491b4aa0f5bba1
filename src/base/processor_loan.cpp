#include "base/processor_loan.hpp"

#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace gprelm::detail {
namespace {

bool binding_is_asked_for() {
  if (const char* bind = std::getenv("OMP_PROC_BIND")) return strcasecmp(bind, "false") != 0;
  return std::getenv("OMP_PLACES") != nullptr || std::getenv("GOMP_CPU_AFFINITY") != nullptr;
}

template <class Function>
Function* hosts_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// The host's OpenMP, if it is linked with one.
struct OpenMp {
  int (*in_parallel)() = hosts_function<int()>("omp_in_parallel");
  ProcessorSet processors{};  ///< Of all its places.

  OpenMp() {
    const auto places = hosts_function<int()>("omp_get_num_places");
    const auto size_of = hosts_function<int(int)>("omp_get_place_num_procs");
    const auto list = hosts_function<void(int, int*)>("omp_get_place_proc_ids");
    if (places == nullptr || size_of == nullptr || list == nullptr) return;
    for (int place = 0; place < places(); ++place) {
      std::vector<int> numbers(static_cast<std::size_t>(size_of(place)));
      list(place, numbers.data());
      for (const int number : numbers) CPU_SET_S(number, sizeof processors, processors.data());
    }
  }
};

int count_of(const ProcessorSet& set) { return CPU_COUNT_S(sizeof set, set.data()); }

}  // namespace

ProcessorLoan::ProcessorLoan(int threads) {
  if (threads == 1 || !binding_is_asked_for()) return;
  ProcessorSet own{};
  if (sched_getaffinity(0, sizeof own, own.data()) != 0) return;
  static const OpenMp openmp;
  const bool narrowed = count_of(openmp.processors) > count_of(own);
  if (narrowed && (openmp.in_parallel == nullptr || openmp.in_parallel() == 0) &&
      sched_setaffinity(0, sizeof own, openmp.processors.data()) == 0) {
    own_ = own;
    return;
  }
  static const long online = sysconf(_SC_NPROCESSORS_ONLN);
  constexpr int most_in_a_core = 2;
  const bool unknown = count_of(openmp.processors) == 0 && count_of(own) < online;
  confined_ = (narrowed || unknown) && count_of(own) <= most_in_a_core;
}

ProcessorLoan::~ProcessorLoan() {
  if (own_) sched_setaffinity(0, sizeof *own_, own_->data());
}

}  // namespace gprelm::detail
