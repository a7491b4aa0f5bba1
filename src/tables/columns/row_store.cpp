#include "tables/columns/row_store.hpp"

#include <utility>

#include "tables/messages.hpp"

namespace gprelm::tables {

void RowStore::add(Table& table, const Roles& roles) {
  constexpr std::size_t step_bytes = std::size_t{1} << 22U;
  const std::size_t width = reader_.shape().width();
  const std::size_t row_bytes = width * sizeof(double);
  const std::size_t start = spool_->size();
  const Index earlier_rows = reader_.rows();
  reader_.begin(table, roles.columns());
  const std::optional<Replay> replay = table.replay();
  // An array in column order is slow to read a row at a time.
  const auto step =
      std::max(static_cast<Index>((replay ? step_bytes / 16 : step_bytes) / row_bytes),
               Index{replay ? 16 : 1});
  for (bool more = true; more; reader_.values.clear()) {
    more = table.read(reader_, step);
    if (watch_) watch_(reader_.values);
    if (!replay) spool_->append(reader_.values);
  }
  spool_->flush();
  reader_.end();
  const auto from_spool = [spool = spool_, start, width](Index first, Index count, double* values) {
    spool->read(start + first * width, {values, count * width});
    return count;
  };
  replays_.push_back(replay.value_or(Replay{reader_.rows() - earlier_rows, from_spool}));
}

std::vector<StoredRows> RowStore::finish(Coding coding) const {
  const auto shared = std::make_shared<const Coding>(std::move(coding));
  std::vector<StoredRows> files;
  files.reserve(replays_.size());
  for (const Replay& replay : replays_) files.push_back({replay, shared});
  return files;
}

void refuse_empty_table(const std::string& path) {
  fail(Code::data, "{} has no rows of data", file_name(path));
}

void count_unlabelled(const RowReader& reader, const std::string& file) {
  if (reader.rows() == 0) {
    fail(Code::data, "{}: no row has a value for {}; if that is the wrong column, give --target",
         file, reader.shape().targets > 1 ? "every target" : "the target");
  }
  if (reader.unlabelled() > 0) {
    reader.messages().note(
        fmt::format("left out {} with no target", count_of(reader.unlabelled(), "row")));
  }
}

}  // namespace gprelm::tables
