#include "tables/columns/model_source.hpp"

#include <stdexcept>
#include <utility>

#include "tables/columns/row_store.hpp"
#include "tables/messages.hpp"

namespace gprelm::tables {
namespace {

RowReader make_reader(const Schema& schema, const ColumnOptions& options, Use use,
                      const Messages& messages) {
  std::vector<Request> requests;
  const auto add = [&](const std::vector<Column>& columns, bool closed) {
    for (const Column& column : columns) {
      const Kind kind = column.categories.empty() ? Kind::number : Kind::category;
      requests.push_back({.kind = kind, .fitted = &column, .closed = closed});
    }
  };
  add(schema.inputs, false);
  if (use == Use::predict)
    return {{.inputs = schema.inputs.size(), .texts = options.kept.size()},
            std::move(requests),
            messages};
  add(schema.targets, use == Use::update);
  return {{schema.inputs.size(), schema.targets.size(), options.weight ? 1U : 0U,
           options.group ? 1U : 0U, options.time ? 1U : 0U},
          std::move(requests),
          messages};
}

Expected expected_of(const Schema& schema, Use use) {
  return {names_of(schema.inputs), names_of(schema.targets), use == Use::predict};
}

/// Says what was filled in, unknown or left out.
void report(const RowReader& reader, const std::string& file) {
  Index missing = 0;
  for (std::size_t i = 0; i < reader.shape().width(); ++i) {
    if (i < reader.shape().inputs) missing += reader.missing(i);
    const Labels* labels = reader.labels(i);
    if (labels == nullptr || labels->unseen.rows == 0) continue;
    reader.messages().warn(
        fmt::format("column {} has {} with a value that the fit never saw, such as {}",
                    quote(reader.request(i).fitted->name), count_of(labels->unseen.rows, "row"),
                    quote(labels->unseen.text)));
  }
  if (missing > 0)
    reader.messages().note(fmt::format("filled in {}", count_of(missing, "missing value")));
  count_unlabelled(reader, file);
}

}  // namespace

ModelSource::ModelSource(std::span<const std::string> paths, const DataOptions& options,
                         const Schema& schema, Use use, Index chunk_rows, const Messages& messages)
    : queue_(paths, options.dialect, messages),
      name_(file_name(paths.front())),
      options_(options),
      schema_(schema),
      use_(use),
      chunk_rows_(chunk_rows),
      reader_(make_reader(schema, options.columns, use, messages)),
      ahead_([this](std::vector<double>& buffer) { return read(buffer); }) {
  if (!open_next()) refuse_empty_table(paths.front());
}

void ModelSource::rewind() {
  if (chunks_given_ > 0) throw std::logic_error("rows that are read once cannot be rewound");
}

std::optional<Rows> ModelSource::next() {
  ++chunks_given_;
  std::optional<Rows> rows = ahead_.next();
  while (rows && rows->x.rows == 0 && use_ != Use::predict) rows = ahead_.next();
  if (!rows) report(reader_, name_);
  return rows;
}

bool ModelSource::open_next() {
  table_ = queue_.next(expected_of(schema_, use_));
  if (!table_) return false;
  const Roles roles = match_roles(table_->header(), schema_, options_.columns, use_ != Use::predict,
                                  reader_.messages());
  reader_.begin(*table_, roles.columns());
  if (kept_names_.empty()) {
    for (const std::size_t column : roles.kept)
      kept_names_.push_back(table_->header().names[column]);
  }
  return true;
}

std::optional<Rows> ModelSource::read(std::vector<double>& buffer) {
  if (!table_ && !open_next()) return {};
  const Shape& shape = reader_.shape();
  const Index earlier_rows = reader_.rows();
  buffer.clear();
  buffer.reserve(chunk_rows_ * shape.width());
  std::swap(buffer, reader_.values);
  if (!table_->read(reader_, chunk_rows_)) table_.reset();
  std::swap(buffer, reader_.values);
  kept_[chunks_read_++ % 2] = std::exchange(reader_.texts, {});
  return Coding{shape}.apply(buffer.data(), reader_.rows() - earlier_rows);
}

StoredRows load_for_model(const std::string& path, const DataOptions& options, const Schema& schema,
                          Use use, const Messages& messages) {
  const auto table = open_table(path, options.dialect, messages, expected_of(schema, use));
  if (!table && use == Use::update) return {.coding = std::make_shared<const Coding>()};
  if (!table) refuse_empty_table(path);
  RowReader reader = make_reader(schema, options.columns, use, messages);
  RowStore store(reader);
  store.add(*table,
            match_roles(table->header(), schema, options.columns, use != Use::predict, messages));
  report(reader, table->header().file);
  return store.finish({reader.shape()}).front();
}

}  // namespace gprelm::tables
