// Ends while other threads are inside the library, and then lingers, as a host's own clean-up
// might.

#include <chrono>
#include <thread>

#include "table.hpp"

int main() {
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
