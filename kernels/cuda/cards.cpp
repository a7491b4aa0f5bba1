#include "cuda/cards.hpp"

#include <string_view>

#include <string>

#include "base/fail.hpp"
#include "cuda/context.hpp"
#include "cuda/driver.hpp"
#include "cuda/platform.hpp"

namespace gprelm::detail::cuda {
namespace {

/// 90 for sm_90.
int architecture_of(int device) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
         attribute(cudaDevAttrComputeCapabilityMinor, device);
}

/// Operations by one multiprocessor in one cycle, a product and a sum counting as 2. They follow
/// from the peak rates that NVIDIA publishes for the cards named.
struct Throughput {
  double float32;
  double int8;
  double float64_tensor_gain = 1;  ///< Of tensor cores, over the ratio that the card reports.
};

Throughput throughput_of(int architecture) {
  switch (architecture) {
    case 75:  // T4
      return {128, 2048};
    case 80:  // A100
      return {128, 4096, 2};
    case 90:  // H100
      return {256, 8192, 2};
    case 100:  // B200
      return {256, 16384};
    case 103:  // B300
      return {256, 512};
    default:  // RTX 3090, 4090 and 5090
      return {256, 2048};
  }
}

/// Why the device cannot be used, as far as that shows without a context. Empty if it can.
std::string obstacle_of(int device) {
  if (const int architecture = architecture_of(device); architecture < oldest_architecture()) {
    return fmt::format("it is sm_{}, and the CUDA module was built for sm_{} and later",
                       architecture, oldest_architecture());
  }
  if (attribute(cudaDevAttrComputeMode, device) == cudaComputeModeProhibited) {
    return "its compute mode is Prohibited";
  }
  return {};
}

Device describe(int device) {
  Device result{.name = fmt::format("cuda:{}", device)};
  try {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
    const char* name = static_cast<const char*>(properties.name);
    if (const std::string obstacle = obstacle_of(device); !obstacle.empty()) {
      fail(Code::device, "{}: {}", name, obstacle);
    }
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    result.description = fmt::format(
        "{}, sm_{}, float64 at 1/{} of the float32 rate, driver for CUDA {}.{}", name,
        architecture_of(device), attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device),
        driver / 1000, driver % 1000 / 10);
    // Only a context can tell how much is free.
    result.memory = total_memory(device);
    if (has_context(device)) {
      const DeviceScope scope(device);
      result.memory = Context::is_warm(device) ? Context::current(device).pool().free_memory()
                                               : free_device_memory();
    }
    result.available = true;
  } catch (const Error& error) {
    result.description = error.what();
  }
  return result;
}

/// The cheaper cards of sm_75 have no tensor cores, which no attribute tells.
bool lacks_tensor_cores(int device) {
  if (architecture_of(device) != 75) return false;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  const std::string_view name = static_cast<const char*>(properties.name);
  return name.find("RTX") == std::string_view::npos && !name.ends_with("T4") &&
         !name.ends_with("T4G");
}

Card card_of(int device) {
  Throughput each = throughput_of(architecture_of(device));
  if (lacks_tensor_cores(device)) each.int8 = 4 * each.float32;  // Four bytes to an instruction.
  const double cycles = 1e3 * attribute(cudaDevAttrClockRate, device) *
                        attribute(cudaDevAttrMultiProcessorCount, device);
  return {.device = device,
          .float64_rate = cycles * each.float32 * each.float64_tensor_gain /
                          attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device),
          .int8_rate = cycles * each.int8,
          .memory = total_memory(device),
          .warm = Context::is_warm(device),
          .obstacle = obstacle_of(device)};
}

}  // namespace

int device_count() {
  int count = 0;  // A failure leaves it unwritten.
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    fail(Code::device, "{} (CUDA error {})", cudaGetErrorString(status), static_cast<int>(status));
  }
  if (count == 0) fail(Code::device, "the NVIDIA driver sees no GPU");
  return count;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

std::vector<Device> list_devices() {
  std::vector<Device> result(static_cast<std::size_t>(device_count()));
  for (int device = 0; Device & entry : result) entry = describe(device++);
  return result;
}

std::vector<Card> list_cards() {
  std::vector<Card> result(static_cast<std::size_t>(device_count()));
  for (int device = 0; Card & entry : result) entry = card_of(device++);
  return result;
}

}  // namespace gprelm::detail::cuda
