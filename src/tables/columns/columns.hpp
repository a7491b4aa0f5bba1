// Which columns of a table play which part.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/schema.hpp"
#include "tables/read/row_reader.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

/// Columns as the user gave them: by name, or by number from 1.
struct ColumnOptions {
  std::vector<std::string> targets{};
  std::vector<std::string> ignored{};
  std::vector<std::string> categorical{};
  std::optional<std::string> weight{};
  std::optional<std::string> group{};
  std::optional<std::string> time{};
  std::vector<std::string> kept{};  ///< To copy to the predictions. They may be inputs too.
};

/// Columns by position, from 0.
struct Roles {
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> targets{};
  std::optional<std::size_t> weight{};
  std::optional<std::size_t> group{};
  std::optional<std::size_t> time{};
  std::vector<std::size_t> kept{};

  /// All of them, in that order.
  [[nodiscard]] std::vector<std::size_t> columns() const;
  [[nodiscard]] Shape shape() const {
    return {inputs.size(),   targets.size(), weight ? 1U : 0U,
            group ? 1U : 0U, time ? 1U : 0U, kept.size()};
  }
};

/// The columns that an option names.
std::vector<std::size_t> find_columns(const Header& header, std::string_view option,
                                      std::span<const std::string> given);

/// For a fit. Where neither the options nor the format say otherwise, the last column is the target
/// and the others are inputs.
Roles choose_roles(const Header& header, const ColumnOptions& options, const Messages& messages);

/// For a further file of a fit: the columns that `roles` are in the first.
Roles repeat_roles(const Header& header, const Header& first, const Roles& roles);

/// For a fitted model: its columns, by name or else by position.
Roles match_roles(const Header& header, const Schema& schema, const ColumnOptions& options,
                  bool with_targets, const Messages& messages);

/// Gives `roles` the columns that had the weights, and if `structured` the groups and times, in the
/// model's own table, unless the options say otherwise. It says so where one is lacking.
void recall_roles(const Header& header, const Schema& schema, const ColumnOptions& options,
                  bool structured, Roles& roles, const Messages& messages);

std::vector<std::string> names_of(std::span<const Column> columns);

}  // namespace gprelm::tables
