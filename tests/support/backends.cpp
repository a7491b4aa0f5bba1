#include "support/backends.hpp"

#include <cstdlib>
#include <string_view>

#include "backend/cpu.hpp"
#include "backend/module.hpp"

namespace gprelm::test {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

bool on_double() { return devices().at(1).description.find("test double") != std::string::npos; }

void need_gpu() {
  const Device gpu = devices().at(1);
  if (is_set("GPRELM_REQUIRE_GPU")) {
    ASSERT_TRUE(gpu.available && !on_double()) << "a real GPU is required: " << gpu.description;
  }
  if (is_set("GPRELM_REQUIRE_DOUBLE")) {
    ASSERT_TRUE(on_double()) << "the test double is required: " << gpu.description;
  }
  if (!gpu.available) GTEST_SKIP() << "no GPU: " << gpu.description;
}

void EveryBackend::SetUp() {
  if (compute().device == "cuda") need_gpu();
}

detail::Backend& EveryBackend::backend() {
  if (!backend_) {
    backend_ = compute().device == "cuda" ? detail::cuda_module().open(0, 2) : detail::cpu::open(3);
  }
  return *backend_;
}

void expect_error(Error::Code code, const std::string& words, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "no error, where one was expected with: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

}  // namespace gprelm::test
