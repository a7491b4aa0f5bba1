// Ends while other threads are inside the library, and calls it from an exit handler too.

#include <gprelm/gprelm.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "table.hpp"

namespace {

void fail_to_load(const char* path) {
  gprelm_model* model = nullptr;
  if (gprelm_model_load(path, &model) == GPRELM_OK ||
      std::strstr(gprelm_last_error(), path) == nullptr)
    std::abort();
}

}  // namespace

int main() {
  fail_to_load("absent");
  std::atexit([] {
    fail_to_load("a file that is absent too, and whose name is far longer than that of the first");
  });
  const auto& table = *new HostTable(3000);  // NOLINT(*-NewDeleteLeaks): the threads outlive main.
  const gprelm::FitOptions options{.layer = gprelm::Layer::random, .hidden = 400};
  std::thread([&table, model = gprelm::fit(table.rows, options)] {
    for (;;) static_cast<void>(model.predict(table.rows.x));
  }).detach();
  std::thread([&table, options] {
    for (;;) gprelm::fit(table.rows, options);
  }).detach();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}
