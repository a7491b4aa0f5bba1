#include "model/file/packing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/steps.hpp"
#include "features/tree_group.hpp"
#include "model/file/whole_codes.hpp"

namespace gprelm::detail {
namespace {

/// A leaf's values are whole multiples of this.
constexpr double leaf_unit = 0x1p-20;

std::int64_t nearest_whole(double value) { return std::llround(clip(value, -0x1p60, 0x1p60)); }

/// A factor F is far too ill-conditioned to be rounded entry by entry. So each entry's rounding
/// makes up for those above it, in such a way that the result is F (I + E), where no entry of E
/// passes half the precision. Row i holds whole multiples of the precision times F(i, i).
HostMatrix multiples_of(ConstMatrix factor, double precision) {
  constexpr Index block = 64;
  const Index order = factor.rows;
  HostMatrix errors(order, order);
  HostMatrix multiples = host_copy(factor);
  for (Index first = 0; first < order; first += block) {
    const Index end = std::min(first + block, order);
    if (first > 0) {
      cpu::serial().gemm(1, Op::plain, factor.block(first, 0, end - first, first), Op::plain,
                         errors.view().block(0, 0, first, first), 1,
                         multiples.view().block(first, 0, end - first, first));
    }
    for (Index col = 0; col < end; ++col) {
      for (Index row = std::max(first, col + 1); row < end; ++row) {
        const double wanted = multiples(row, col) / (precision * factor(row, row));
        multiples(row, col) = std::round(wanted);
        const double error = errors(row, col) = precision * (multiples(row, col) - wanted);
        for (Index below = row + 1; below < end; ++below)
          multiples(below, col) += factor(below, row) * error;
      }
    }
  }
  return multiples;
}

void pack_factor(const std::string& name, Index order, double precision, Tensors& tensors) {
  const ConstArray factor = tensors.take_triangle(name, order);
  const HostMatrix multiples = multiples_of(factor, precision);
  HostMatrix units(2, order);
  std::vector<std::int64_t> numbers;
  for (Index col = 0; col < order; ++col) {
    units(0, col) = factor(col, col);
    units(1, col) = precision * factor(col, col);
    for (Index row = col + 1; row < order; ++row)
      numbers.push_back(nearest_whole(multiples(row, col)));
  }
  tensors.put(name + ".units", shared_array(std::move(units)));
  tensors.put(name + ".codes", encode_wholes(numbers), Tensor::Type::uint8);
}

void unpack_factor(const std::string& name, Tensors& tensors) {
  const ConstArray units = tensors.take(name + ".units", 2, Tensors::any);
  const std::vector<std::int64_t> numbers =
      decode_wholes(tensors.take(name + ".codes", Tensors::any, 1));
  require_consistent(std::ssize(numbers) == units.cols * (units.cols - 1) / 2, name);
  HostMatrix list(std::ssize(numbers) + units.cols, 1);
  auto number = numbers.begin();
  auto entry = list.values.begin();
  for (Index col = 0; col < units.cols; ++col) {
    *entry++ = units(0, col);
    for (Index row = col + 1; row < units.cols; ++row)
      *entry++ = static_cast<double>(*number++) * units(1, row);
  }
  tensors.put(name, shared_array(std::move(list)));
}

/// Trees share a few thousand splits, and only their leaves have values.
void pack_trees(const std::string& prefix, Tensors& tensors) {
  const ConstArray nodes = tensors.take(prefix + "nodes", 3, Tensors::any);
  const ConstArray values = tensors.take(prefix + "values", Tensors::any, nodes.cols);
  std::map<std::pair<double, double>, std::int64_t> known{{{0, BoxStep::open}, 0}};
  std::vector<std::int64_t> splits;
  std::vector<std::int64_t> children;
  std::vector<std::int64_t> leaves;
  for (Index node = 0; node < nodes.cols; ++node) {
    const bool leaf = nodes(1, node) == BoxStep::open;
    splits.push_back(
        known.try_emplace({leaf ? 0 : nodes(0, node), nodes(1, node)}, std::ssize(known))
            .first->second);
    if (!leaf) children.push_back(static_cast<Index>(nodes(2, node)) - node);
    for (Index at = 0; leaf && at < values.rows; ++at)
      leaves.push_back(nearest_whole(values(at, node) / leaf_unit));
  }
  HostMatrix table(2, std::ssize(known));
  for (const auto& [split, number] : known) std::tie(table(0, number), table(1, number)) = split;
  tensors.put(prefix + "split_table", shared_array(std::move(table)));
  for (const auto& [name, numbers] :
       {std::pair("splits", &splits), {"children", &children}, {"leaves", &leaves}}) {
    tensors.put(prefix + name + ".codes", encode_wholes(*numbers), Tensor::Type::uint8);
  }
}

void unpack_trees(const std::string& prefix, Tensors& tensors) {
  const ConstArray table = tensors.take(prefix + "split_table", 2, Tensors::any);
  const auto take = [&](const char* name) {
    return decode_wholes(tensors.take(prefix + name + ".codes", Tensors::any, 1));
  };
  const std::vector<std::int64_t> splits = take("splits");
  const std::vector<std::int64_t> children = take("children");
  const std::vector<std::int64_t> leaves = take("leaves");
  const Index leaf_count = std::ranges::count(splits, 0);
  require_consistent(2 * leaf_count > std::ssize(splits) && std::ssize(leaves) % leaf_count == 0 &&
                         std::ssize(children) == std::ssize(splits) - leaf_count,
                     "group of trees");
  HostMatrix nodes(3, std::ssize(splits));
  HostMatrix values(std::ssize(leaves) / leaf_count, nodes.cols);
  auto child = children.begin();
  auto value = leaves.begin();
  for (Index node = 0; const std::int64_t split : splits) {
    require_consistent(split >= 0 && split < table.cols, "group of trees");
    nodes(0, node) = table(0, split);
    nodes(1, node) = table(1, split);
    nodes(2, node) = static_cast<double>(split == 0 ? node : node + *child++);
    for (Index at = 0; split == 0 && at < values.rows; ++at)
      values(at, node) = static_cast<double>(*value++) * leaf_unit;
    ++node;
  }
  tensors.put(prefix + "nodes", shared_array(std::move(nodes)));
  tensors.put(prefix + "values", shared_array(std::move(values)));
}

/// The names of the triangular factors. The dual form has none.
std::vector<std::string> factor_names(const stored::Description& description) {
  std::vector<std::string> names;
  if (description.posteriors.empty() ||
      description.posteriors.front().form != stored::form_names.front())
    return names;
  const std::size_t noisier =
      description.target_noise ? description.target_noise->noises.size() : 0;
  for (std::size_t number = 0; number <= noisier; ++number)
    names.push_back(stored::factor_name(number));
  return names;
}

std::vector<std::string> tree_prefixes(const stored::Description& description) {
  std::vector<std::string> prefixes;
  for (std::size_t layer = 0; layer < description.layers.size(); ++layer) {
    for (std::size_t group = 0; group < description.layers[layer].size(); ++group) {
      if (description.layers[layer][group].kind == TreeGroup::kind)
        prefixes.push_back(stored::group_prefix(layer, group));
    }
  }
  return prefixes;
}

}  // namespace

void pack(const stored::Description& description, double precision, Tensors& tensors) {
  const Index order = tensors.by_name.at("posterior.0.coefficients").values.rows;
  for (const std::string& name : factor_names(description))
    pack_factor(name, order, precision, tensors);
  for (const std::string& prefix : tree_prefixes(description)) pack_trees(prefix, tensors);
}

void unpack(const stored::Description& description, Tensors& tensors) {
  for (const std::string& name : factor_names(description)) unpack_factor(name, tensors);
  for (const std::string& prefix : tree_prefixes(description)) unpack_trees(prefix, tensors);
}

}  // namespace gprelm::detail
