#include "mpi/schemas.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/data/categories.hpp"
#include "cli/messages.hpp"
#include "team/wire.hpp"

namespace gprelm::mpi {
namespace {

using cli::Code;
using cli::fail;
using cli::quote;

void pool_categories(Column& column, const Column& other) {
  if (column.categories.empty() != other.categories.empty()) {
    fail(Code::data,
         "column {} holds numbers in one rank's files and text in another's; mend it, or give "
         "--categorical, --task or --ignore",
         quote(column.name));
  }
  std::set<std::string> all(column.categories.begin(), column.categories.end());
  all.insert(other.categories.begin(), other.categories.end());
  column.categories.assign(all.begin(), all.end());
  cli::sort_categories(column.categories);
}

/// A rank leaves out a column that its own rows say nothing about, so one list may lack some.
void pool_columns(std::vector<Column>& columns, std::vector<Column> others) {
  if (others.size() > columns.size()) std::swap(columns, others);
  for (const Column& other : others) {
    const auto column = std::ranges::find(columns, other.name, &Column::name);
    if (column == columns.end()) {
      fail(Code::data, "column {} is in some ranks' files but not in others", quote(other.name));
    }
    pool_categories(*column, other);
  }
}

}  // namespace

Schema pool(team::Team& team, Schema own) {
  const auto pack = [&] { return team::Wire()(own).bytes(); };
  team::reduce(
      team,
      [&](std::string_view bytes) {
        Schema other;
        team::Wire{bytes}(other);
        pool_columns(own.inputs, other.inputs);
        pool_columns(own.targets, other.targets);
      },
      pack);
  team::Wire(team::broadcast(team, pack()))(own);
  return own;
}

bool same(const Schema& a, const Schema& b) {
  const auto equal = [](const Column& x, const Column& y) {
    return x.name == y.name && x.categories == y.categories;
  };
  return std::ranges::equal(a.inputs, b.inputs, equal) &&
         std::ranges::equal(a.targets, b.targets, equal);
}

}  // namespace gprelm::mpi
