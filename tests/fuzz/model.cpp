// Fuzzes the model reader, and whatever can be done with a model that it accepts. Start it from
// copies of the files in tests/models.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "gprelm/gprelm.hpp"

namespace {

using namespace gprelm;

/// Makes the checksum right, or hardly a change would get past it.
void sign(std::string& bytes) {
  const std::string key = R"("checksum":")";
  const std::size_t found = bytes.find(key);
  if (found == std::string::npos || found + key.size() + 16 > bytes.size()) return;
  bytes.replace(found + key.size(), 16, 16, '0');
  std::uint64_t sum = 1;
  for (std::size_t at = 8; at + 8 <= bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, 8);
    sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15ULL, 31);
  }
  bytes.replace(found + key.size(), 16, fmt::format("{:016x}", sum));
}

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
  sign(bytes);
  try {
    use(Model::from_bytes(bytes), std::hash<std::string>()(bytes));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is right.
  }
  return 0;
}
