#include "cli/bench/generated_rows.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "backend/parallel.hpp"
#include "cli/friedman.hpp"

namespace gprelm::cli {

GeneratedRows::GeneratedRows(const Recipe& recipe, Index rows)
    : recipe_(recipe),
      rows_(rows),
      chunk_rows_(std::clamp<Index>(
          recipe.most_bytes / ((recipe.inputs + 1) * Index{sizeof(double)}), 1, rows)) {}

std::optional<Rows> GeneratedRows::next() {
  if (done_ == rows_) return std::nullopt;
  const Index count = std::min(chunk_rows_, rows_ - done_);
  if (first_held_ != done_) draw(done_, count);
  done_ += count;
  return Rows{.x = View::row_major(x_.data(), count, recipe_.inputs),
              .y = View::row_major(y_.data(), count, 1)};
}

void GeneratedRows::draw(Index first, Index count) {
  using detail::Random;
  constexpr double mean_target = 14.41;
  constexpr double flops_per_value = 300;
  const auto start = std::chrono::steady_clock::now();
  const Index inputs = recipe_.inputs;
  x_.resize(chunk_rows_ * inputs);
  y_.resize(chunk_rows_);
  const auto draw_strip = [&](Index begin, Index size) {
    for (Index row = begin; row < begin + size; ++row) {
      // Each row has a series of its own. A series has 32 bits, so the rest go into the seed.
      const auto number = static_cast<std::uint64_t>(first + row);
      Random random(recipe_.seed ^ (number >> 32U << 32U), Random::Purpose::data,
                    static_cast<std::uint32_t>(number));
      y_[row] = draw_friedman(random, std::span(x_).subspan(row * inputs, inputs));
      if (recipe_.classes) y_[row] = y_[row] > mean_target ? 1 : 0;
    }
  };
  detail::parallel_strips(recipe_.threads, count,
                          flops_per_value * static_cast<double>(count * inputs), draw_strip);
  first_held_ = first;
  drawing_seconds_ +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace gprelm::cli
