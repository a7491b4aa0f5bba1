#include "tables/columns/model_source.hpp"

#include <stdexcept>
#include <utility>

#include "tables/columns/row_store.hpp"
#include "tables/messages.hpp"

namespace gprelm::tables {
namespace {

Roles roles_for(const Header& header, const Schema& schema, const ColumnOptions& options, Use use,
                const Messages& messages) {
  Roles roles = match_roles(header, schema, options, use != Use::predict, messages);
  if (use != Use::predict)
    recall_roles(header, schema, options, use == Use::update, roles, messages);
  return roles;
}

RowReader make_reader(const Schema& schema, const Roles& roles, const DataOptions& options, Use use,
                      const Messages& messages) {
  std::vector<Request> requests;
  const auto add = [&](const std::vector<Column>& columns, bool closed) {
    for (const Column& column : columns) {
      const Kind plain = column.date ? Kind::date : Kind::number;
      requests.push_back({.kind = column.categories.empty() ? plain : Kind::category,
                          .fitted = &column,
                          .closed = closed});
    }
  };
  add(schema.inputs, false);
  if (use != Use::predict) add(schema.targets, use == Use::update);
  return {roles.shape(),   std::move(requests),
          options.dialect, remembered_in(schema.metadata),
          options.threads, messages};
}

Expected expected_of(const Schema& schema, Use use) {
  return {names_of(schema.inputs), names_of(schema.targets), use == Use::predict,
          remembered_in(schema.metadata)};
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
      table_(queue_.next(expected_of(schema, use))),
      reader_(first_reader(paths.front(), messages)),
      ahead_([this](std::vector<double>& buffer) { return read(buffer); }) {
  reader_.begin(*table_, first_roles_.columns());
  for (const std::size_t column : first_roles_.kept)
    kept_names_.push_back(table_->header().names[column]);
}

RowReader ModelSource::first_reader(const std::string& path, const Messages& messages) {
  if (!table_) refuse_empty_table(path);
  first_roles_ = roles_for(table_->header(), schema_, options_.columns, use_, messages);
  return make_reader(schema_, first_roles_, options_, use_, messages);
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
  const Header& header = table_->header();
  const Roles roles = roles_for(header, schema_, options_.columns, use_, reader_.messages());
  if (roles.shape() != reader_.shape()) {
    fail(Code::data, "only one of {} and {} has weights, groups or times; give them one at a time",
         name_, header.file);
  }
  reader_.begin(*table_, roles.columns());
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
  const Roles roles = roles_for(table->header(), schema, options.columns, use, messages);
  RowReader reader = make_reader(schema, roles, options, use, messages);
  RowStore store(reader);
  store.add(*table, roles);
  report(reader, table->header().file);
  return store.finish({reader.shape()}).front();
}

}  // namespace gprelm::tables
