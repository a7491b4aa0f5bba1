#include "tables/columns/value_spool.hpp"

#include <algorithm>
#include <utility>

namespace gprelm::tables {
namespace {

constexpr int most_writers = 4;

}  // namespace

ValueSpool::ValueSpool(int threads) : writers_(std::clamp(threads, 1, most_writers)) {}

void ValueSpool::append(std::vector<double>& values) {
  if (values.empty()) return;
  Writer& writer = writers_[pieces_.size() % writers_.size()];
  if (writer.writing.valid()) writer.writing.get();
  size_ += values.size();
  pieces_.push_back({size_, writer.file.size()});
  std::swap(writer.outgoing, values);
  values.clear();
  // With only one thread, or if the system refuses another, the next `get` does the writing.
  const auto policy =
      writers_.size() > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
  writer.writing = std::async(policy, [&writer] {
    const std::span outgoing(writer.outgoing);
    writer.file.append({reinterpret_cast<const char*>(outgoing.data()), outgoing.size_bytes()});
  });
}

void ValueSpool::flush() {
  for (Writer& writer : writers_) {
    if (writer.writing.valid()) writer.writing.get();
    writer.outgoing = std::vector<double>();
  }
}

void ValueSpool::read(std::size_t first, std::span<double> values) const {
  std::size_t number = std::ranges::upper_bound(pieces_, first, {}, &Piece::end) - pieces_.begin();
  for (; !values.empty(); ++number) {
    const Piece& piece = pieces_[number];
    const std::size_t skipped = first - (number == 0 ? 0 : pieces_[number - 1].end);
    const std::span part = values.first(std::min(values.size(), piece.end - first));
    writers_[number % writers_.size()].file.read(
        piece.offset + skipped * sizeof(double),
        {reinterpret_cast<char*>(part.data()), part.size_bytes()});
    first += part.size();
    values = values.subspan(part.size());
  }
}

}  // namespace gprelm::tables
