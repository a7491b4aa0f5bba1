// Fails if a prediction calls malloc, or any of its like, after the first.

#include <gprelm/gprelm.h>

#include <array>
#include <atomic>
#include <cstdio>

#include "table.hpp"

namespace {
std::atomic<long> allocations = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): glibc's names.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(std::size_t count, std::size_t size) noexcept {
  return ++allocations, __libc_calloc(count, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

namespace {

using gprelm::Index;
constexpr Index most_rows = 3000;

/// Of the calls after the first, which has all the rows. `predict` takes a number of rows.
template <class Predict>
long later_allocations(const Predict& predict) {
  predict(most_rows);
  const long before = allocations;
  for (const Index rows :
       {Index{1}, Index{2}, Index{7}, Index{33}, Index{257}, Index{1001}, most_rows})
    predict(rows);
  return allocations - before;
}

long in_cpp(const gprelm::Model& model, const gprelm::View& x,
            const gprelm::PredictOptions& options) {
  std::vector<double> values(6 * most_rows);
  std::vector<std::uint8_t> novel(most_rows);
  const std::span all(values);
  return later_allocations([&](Index rows) {
    model.predict(x.slice(0, rows),
                  {.mean = all.first(rows),
                   .lower = all.subspan(rows, rows),
                   .upper = all.subspan(2 * rows, rows),
                   .novel = std::span(novel).first(rows),
                   .gradient = all.last(3 * rows)},
                  options);
  });
}

long in_c(const gprelm::Model& model, const gprelm::View& x) {
  const std::string bytes = model.to_bytes();
  gprelm_model* handle = nullptr;
  gprelm_model_from_bytes(bytes.data(), std::ssize(bytes), &handle);
  std::vector<double> values(2 * most_rows);
  long failures = 0;
  const long count = later_allocations([&](Index rows) {
    const gprelm_view view{x.data, rows, x.cols, 0, 0, GPRELM_FLOAT64, GPRELM_HOST};
    const std::array<gprelm_output, 2> outputs{
        {{GPRELM_UPPER, values.data(), rows}, {GPRELM_NOVEL, &values[rows], rows}}};
    failures += gprelm_predict(handle, &view, nullptr, outputs.data(), 2) == GPRELM_OK ? 0 : 1;
  });
  gprelm_model_free(handle);
  return count + failures;
}

}  // namespace

int main() {
  using enum gprelm::Variance;
  const HostTable table(most_rows);
  long total = 0;
  for (const gprelm::FitOptions& options : {gprelm::FitOptions{},
                                            {.layer = gprelm::Layer::random},
                                            {.method = gprelm::Method::multilayer},
                                            {.method = gprelm::Method::rbf, .centres = 100}}) {
    const gprelm::Model model = gprelm::fit(table.rows, options);
    const std::array counts{
        in_cpp(model, table.rows.x, {.compute = {.threads = 1}}),
        in_cpp(model, table.rows.x, {.compute = {.threads = 2}, .variance = sketched}),
        in_c(model, table.rows.x)};
    std::printf("%s: %ld, %ld and %ld allocations\n", model.info().method.c_str(), counts[0],
                counts[1], counts[2]);
    total += counts[0] + counts[1] + counts[2];
  }
  return total == 0 && allocations > 0 ? 0 : 1;
}
