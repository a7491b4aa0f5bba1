#include "backend/job.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "backend/array.hpp"
#include "backend/cpu.hpp"
#include "backend/module.hpp"
#include "base/fail.hpp"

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

Job::Job(const Compute& compute)
    : compute_(compute),
      processors_(compute.threads),
      threads_(thread_count(compute.threads)),
      cpu_(cpu::open(threads_)),
      choice_(threads_) {
  if (compute.memory < 0) {
    fail(Code::option, "memory is {}; give a number of bytes, or 0 for no limit", compute.memory);
  }
  if (processors_.confined()) warn(std::string(ProcessorLoan::warning));
  if (const auto gpu = named_gpu(compute.device)) use(open_gpu(*gpu, threads_));
}

void Job::use(std::unique_ptr<Backend> gpu) {
  gpu_ = std::move(gpu);
  if (gpu_ && compute_.memory != 0) gpu_->be_frugal();
}

std::string Job::device_name() const {
  return gpu_ ? fmt::format("cuda:{}", gpu_->device()) : "cpu";
}

Backend& Job::home_of(const View& view) {
  if (view.device == host) return *cpu_;
  if (copied_rows_.expired() && compute_.device == "auto") {
    // They are the caller's rows, and cannot follow the job elsewhere.
    const bool moves = !gpu_ || (may_leave_gpu_ && gpu_->device() != view.device);
    if (moves) use(open_gpu(view.device, threads_));
    may_leave_gpu_ = false;
  }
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

void Job::expect(const Workload& workload) {
  if (gpu_ || compute_.device != "auto") return;
  use(choice_.open_best(workload));
  may_leave_gpu_ = gpu_ != nullptr;
  if (!choice_.warning().empty()) warn(choice_.warning());
}

void Job::run(const Workload& workload, const std::function<void()>& work) {
  const std::size_t earlier_warnings = warnings_.size();
  for (;;) {
    expect(workload);
    try {
      return work();
    } catch (const Error& error) {
      if (!may_leave_gpu_ || error.code() != Code::memory) throw;
      // A limit that the caller set would hold on any other card too.
      const Index free = gpu_->free_memory();
      const bool limited = compute_.memory != 0 && compute_.memory < free;
      choice_.ran_out(limited ? std::nullopt : std::optional(free), error);
    }
    gpu_.reset();
    may_leave_gpu_ = false;
    warnings_.resize(earlier_warnings);
  }
}

std::optional<CopiedRows> Job::copy_to_gpu(const Rows& rows) {
  // The host surveys this many values in the time of a few waits for the GPU.
  constexpr Index fewest_values = Index{1} << 15;
  const auto room_for = [](const View& view) {
    return view.data == nullptr ? 0
                                : ceil_div(view.rows * view.cols * element_bytes(view), 256) * 256;
  };
  if (!gpu_ || rows.x.device != host) return std::nullopt;
  const double values =
      static_cast<double>(rows.x.rows) * static_cast<double>(rows.x.cols + rows.y.cols + 1);
  if (values < fewest_values || !has_room(4 * values)) return std::nullopt;

  CopiedRows copy{rows, {}};
  const std::array views{&copy.rows.x, &copy.rows.y, &copy.rows.weights, &copy.rows.groups,
                         &copy.rows.times};
  Index bytes = 0;
  for (const View* view : views) bytes += room_for(*view);
  copy.memory = gpu_->allocate(bytes);
  auto* next = static_cast<std::byte*>(copy.memory.get());
  for (View* view : views) {
    if (view->data == nullptr) continue;
    *view = gpu_->upload_table(*view, next);
    next += room_for(*view);
  }
  copied_rows_ = copy.memory;
  return copy;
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

}  // namespace gprelm::detail

int gprelm::version() { return GPRELM_VERSION; }

std::vector<gprelm::Device> gprelm::devices() {
  const detail::Call call;
  const detail::ProcessorLoan processors(0);
  std::vector<Device> all{detail::cpu::describe()};
  try {
    for (Device& gpu : detail::cuda_module().devices()) all.push_back(std::move(gpu));
  } catch (const Error& error) {
    all.push_back({.name = "cuda", .description = error.what()});
  }
  return all;
}
