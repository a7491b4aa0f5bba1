#include "mpi/schemas.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "cli/messages.hpp"
#include "fit/team/wire.hpp"
#include "tables/columns/categories.hpp"

namespace gprelm::mpi {
namespace {

using cli::Code;
using cli::fail;
using cli::quote;

void pool_categories(Column& column, const Column& other) {
  if (column.date != other.date) {
    fail(Code::data, "column {} holds dates in only some ranks' files; mend it, or give --ignore",
         quote(column.name));
  }
  if (column.categories.empty() != other.categories.empty()) {
    fail(Code::data,
         "column {} holds numbers in one rank's files and text in another's; mend it, or give "
         "--categorical, --task or --ignore",
         quote(column.name));
  }
  std::set<std::string> all(column.categories.begin(), column.categories.end());
  all.insert(other.categories.begin(), other.categories.end());
  column.categories.assign(all.begin(), all.end());
  tables::sort_categories(column.categories);
}

void pool_columns(std::vector<Column>& columns, const std::vector<Column>& others,
                  const std::vector<std::string>& header) {
  std::unordered_map<std::string_view, std::size_t> places;
  for (const std::string& name : header) places.try_emplace(name, places.size());
  std::unordered_map<std::string, std::size_t> known;
  for (const Column& column : columns) known.try_emplace(column.name, known.size());
  const std::size_t before = columns.size();
  for (const Column& other : others) {
    if (const auto found = known.find(other.name); found != known.end()) {
      pool_categories(columns[found->second], other);
    } else {
      columns.push_back(other);
    }
  }
  if (before == 0 || columns.size() == before) return;
  std::ranges::stable_sort(columns, {}, [&](const Column& column) {
    return places.contains(column.name) ? places.at(column.name) : places.size();
  });
}

}  // namespace

Schema pool(team::Team& team, Columns own) {
  const auto pack = [&] { return team::Wire()(own.header, own.schema).bytes(); };
  team::reduce(
      team,
      [&](std::string_view bytes) {
        Columns other;
        team::Wire{bytes}(other.header, other.schema);
        if (other.header.size() > own.header.size()) own.header = other.header;
        own.schema.metadata.merge(other.schema.metadata);
        pool_columns(own.schema.inputs, other.schema.inputs, own.header);
        pool_columns(own.schema.targets, other.schema.targets, own.header);
      },
      pack);
  team::Wire(team::broadcast(team, pack()))(own.header, own.schema);
  return own.schema;
}

bool same(const Schema& a, const Schema& b) {
  const auto equal = [](const Column& x, const Column& y) {
    return x.name == y.name && x.categories == y.categories;
  };
  return std::ranges::equal(a.inputs, b.inputs, equal) &&
         std::ranges::equal(a.targets, b.targets, equal);
}

}  // namespace gprelm::mpi
