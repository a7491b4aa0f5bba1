#include "tables/columns/row_store.hpp"

#include <future>
#include <utility>

#include "tables/messages.hpp"

namespace gprelm::tables {

void RowStore::add(Table& table, const Roles& roles) {
  constexpr std::size_t step_bytes = std::size_t{1} << 22U;
  const std::size_t row_bytes = reader_.shape().width() * sizeof(double);
  const std::size_t start = spool_->size();
  const Index earlier_rows = reader_.rows();
  reader_.begin(table, roles.columns());
  const std::optional<Replay> replay = table.replay();
  // An array in column order is slow to read a row at a time.
  const auto step =
      std::max(static_cast<Index>((replay ? step_bytes / 16 : step_bytes) / row_bytes),
               Index{replay ? 16 : 1});
  // With threads to spare, one step's rows are written while the next step's are parsed.
  const auto policy =
      reader_.threads() > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::vector<double> outgoing;
  std::future<void> writing;
  for (bool more = true; more; reader_.values.clear()) {
    more = table.read(reader_, step);
    if (watch_) watch_(reader_.values);
    if (replay) continue;
    if (writing.valid()) writing.get();
    std::swap(outgoing, reader_.values);
    writing = std::async(policy, [&] {
      spool_->append(
          {reinterpret_cast<const char*>(outgoing.data()), std::span(outgoing).size_bytes()});
    });
  }
  if (writing.valid()) writing.get();
  reader_.end();
  const auto from_spool = [spool = spool_, start, row_bytes](Index first, Index count,
                                                             double* values) {
    spool->read(start + first * row_bytes, {reinterpret_cast<char*>(values), count * row_bytes});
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
