#include "cuda/context.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "cuda/driver.hpp"

namespace gprelm::detail::cuda {
namespace {

/// Equipment is kept for this many jobs at once. Any more make their own each time.
constexpr std::size_t most_spares = 4;

struct Registry {
  std::mutex mutex;
  std::map<std::uint64_t, Context*> contexts;
};

Registry& registry() {
  static Registry& all = *new Registry;
  return all;
}

}  // namespace

Context& Context::current(int device) {
  check(cudaFree(nullptr), "starting CUDA");  // After a reset, this makes the new context.
  const std::uint64_t id = current_context_id();
  const std::scoped_lock lock(registry().mutex);
  auto& contexts = registry().contexts;
  if (!contexts.contains(id)) contexts.emplace(id, new Context(device));
  return *contexts.at(id);
}

bool Context::is_warm(int device) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().contexts,
                             [&](const auto& entry) { return entry.second->device_ == device; }) &&
         has_context(device);
}

std::unique_ptr<Equipment> Context::check_out() {
  std::unique_ptr<Equipment> equipment;
  {
    const std::scoped_lock lock(mutex_);
    if (!spare_.empty()) {
      equipment = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  if (!equipment) equipment = std::make_unique<Equipment>(stream(), pool_);
  pool_.open_job();
  return equipment;
}

void Context::check_in(std::unique_ptr<Equipment> equipment) noexcept {
  const bool sound = equipment->staging.finish();
  pool_.close_job();
  const std::scoped_lock lock(mutex_);
  if (sound && spare_.size() < most_spares) spare_.push_back(std::move(equipment));
}

}  // namespace gprelm::detail::cuda
