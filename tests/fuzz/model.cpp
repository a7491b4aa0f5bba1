// Fuzzes the model reader, and whatever can be done with a model that it accepts. Start it from
// copies of the files in tests/models.

#include <cstdint>
#include <string>
#include <vector>

#include "../support/signature.hpp"
#include "gprelm/gprelm.hpp"

namespace {

using namespace gprelm;

void use(const Model& model, std::size_t choice) {
  const Compute compute{.device = "cpu", .threads = 1};
  const Info& info = model.info();
  const Index rows = 1 + static_cast<Index>(choice % 2);
  const std::vector<double> zeros(static_cast<std::size_t>(rows * (info.inputs + info.outputs)));
  const Rows table{View::row_major(zeros.data(), rows, info.inputs),
                   View::row_major(zeros.data(), rows, std::ssize(model.schema().targets))};
  std::vector<double> gradient(static_cast<std::size_t>(rows * info.outputs * info.inputs));
  std::vector<std::uint8_t> novel(info.has_variance ? rows : 0);
  model.predict(table.x, {.novel = novel, .gradient = gradient}, {.compute = compute});
  score(model, table, {.compute = compute});
  if (choice % 3 == 0) static_cast<void>(model.rank(compute));
  if (choice % 5 == 0) static_cast<void>(model.to_bytes());
  if (choice % 7 == 0) update(model, table, {compute});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(reinterpret_cast<const char*>(data), size);
  test::sign(bytes);
  try {
    use(Model::from_bytes(bytes), std::hash<std::string>()(bytes));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is right.
  }
  return 0;
}
