#include "job.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "backend/array.hpp"
#include "backend/module.hpp"
#include "cpu/cpu.hpp"
#include "fail.hpp"

namespace gprelm::detail {
namespace {

/// The GPU that `name` asks for, if any.
std::optional<int> named_gpu(std::string_view name) {
  if (name == "auto" || name == "cpu") return std::nullopt;
  if (name == "cuda") return 0;
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int number = -1;
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, number).ptr == end && number >= 0) {
      return number;
    }
  }
  fail(Code::option, "device is \"{}\"; use auto, cpu, cuda or cuda:N", name);
}

int thread_count(int asked) {
  if (asked < 0 || asked > cpu::most_threads) {
    fail(Code::option, "threads is {}; use 1 to {}, or 0 for all processors", asked,
         cpu::most_threads);
  }
  return asked == 0 ? cpu::default_threads() : asked;
}

std::string in_words(double bytes) {
  const bool large = bytes >= 0x1p30;
  return fmt::format("{:.0f} bytes ({:.1f} {})", bytes, bytes / (large ? 0x1p30 : 0x1p20),
                     large ? "GiB" : "MiB");
}

}  // namespace

Job::Job(const Compute& compute, Listener listener)
    : compute_(compute),
      listener_(std::move(listener)),
      threads_(thread_count(compute.threads)),
      cpu_(cpu::open(threads_)) {
  if (compute.memory < 0) {
    fail(Code::option, "memory is {}; give a number of bytes, or 0 for no limit", compute.memory);
  }
  if (const auto gpu = named_gpu(compute.device)) open_gpu(*gpu);
}

void Job::open_gpu(int device) {
  try {
    gpu_ = cuda_module().open(device, threads_);
  } catch (const Error& error) {
    fail(error.code(), "cannot use the GPU cuda:{}: {}", device, error.what());
  }
}

std::string Job::device_name() const {
  return gpu_ ? fmt::format("cuda:{}", gpu_->device()) : "cpu";
}

Backend& Job::home_of(const View& view) {
  if (view.device == host) return *cpu_;
  if (!gpu_ && compute_.device == "auto") open_gpu(view.device);
  if (backend().device() != view.device) {
    fail(Code::option, "the rows are on cuda:{} but device is {}; use that GPU, or auto",
         view.device, device_name());
  }
  return *gpu_;
}

HostMatrix Job::fetch(const View& view) {
  std::vector<Index> all(static_cast<std::size_t>(view.rows));
  std::iota(all.begin(), all.end(), 0);
  return home_of(view).gather(view, all);
}

HostMatrix Job::fetch_weights(const Rows& rows) {
  return rows.weights.data == nullptr ? HostMatrix(1, rows.x.rows, 1) : fetch(rows.weights);
}

void Job::run(const Workload& workload, const std::function<void()>& work) {
  const double flops = workload.float64_flops + workload.whole_flops;
  // Starting a GPU takes about a second, in which a CPU thread does about this many flops.
  constexpr double flops_per_start = 3e10;
  if (gpu_ || compute_.device != "auto" || flops < flops_per_start * threads_) return work();
  const std::size_t earlier_warnings = warnings_.size();
  try {
    open_gpu(0);
    return work();
  } catch (const Error& error) {
    const bool no_gpu = !gpu_ && error.code() == Code::device;
    if (!no_gpu && error.code() != Code::memory) throw;
    gpu_.reset();
    warnings_.resize(earlier_warnings);
    if (!no_gpu) warn(fmt::format("the CPU took over from the GPU: {}", error.what()));
  }
  work();
}

double Job::room() {
  const Index free = backend().free_memory();
  return static_cast<double>(compute_.memory == 0 ? free : std::min(free, compute_.memory));
}

bool Job::has_room(double values) {
  // Asking how much is free would cost a small job more than its work.
  const double bytes = values * bytes_per_value;
  return (compute_.memory == 0 && bytes < 0x1p24) || bytes <= room();
}

void Job::require_room(double values, std::string_view what, std::string_view remedy) {
  if (has_room(values)) return;
  fail(Code::memory, "{} needs {} on {}, where {} can be used; {}", what,
       in_words(values * bytes_per_value), device_name(), in_words(room()), remedy);
}

void Job::warn(std::string message) {
  if (std::ranges::count(warnings_, message) == 0) warnings_.push_back(std::move(message));
}

void Job::report(std::string_view stage, Index done, Index total) const {
  if (listener_ && !listener_({stage, done, total})) fail(Code::cancelled, "the job was cancelled");
}

}  // namespace gprelm::detail

std::vector<gprelm::Device> gprelm::devices() {
  std::vector<Device> all{detail::cpu::describe()};
  try {
    for (Device& gpu : detail::cuda_module().devices()) all.push_back(std::move(gpu));
  } catch (const Error& error) {
    all.push_back({.name = "cuda", .description = error.what()});
  }
  return all;
}
