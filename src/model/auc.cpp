#include "model/auc.hpp"

#include <algorithm>

namespace gprelm::detail {

AucTally::AucTally(Index classes)
    : classes_(static_cast<std::size_t>(classes)),
      most_ties_(std::max<std::size_t>((1U << 21U) / classes_.size(), 512)) {}

void AucTally::add(std::span<const double> probabilities, Index label, double weight) {
  for (Index at = 0; std::vector<Tie> & ties : classes_) {
    ties.push_back({probabilities[at], at == label ? weight : 0, at == label ? 0 : weight});
    if (ties.size() > most_ties_) pool(ties, most_ties_ / 2);
    ++at;
  }
}

void AucTally::pool(std::vector<Tie>& ties, std::size_t most) {
  std::ranges::sort(ties, {}, &Tie::probability);
  Tie total{};
  for (const Tie& tie : ties) total = {0, total.own + tie.own, total.others + tie.others};
  // A pool takes only a small part of either kind of row, however rare that is.
  const double part = ties.size() > most ? 4 / static_cast<double>(most) : 0;
  std::size_t size = 0;
  for (const Tie tie : ties) {
    Tie* last = size == 0 ? nullptr : &ties[size - 1];
    const bool joins = last != nullptr && (last->probability == tie.probability ||
                                           (last->own + tie.own <= part * total.own &&
                                            last->others + tie.others <= part * total.others));
    if (joins) {
      *last = {last->probability, last->own + tie.own, last->others + tie.others};
    } else {
      ties[size++] = tie;
    }
  }
  ties.resize(size);
}

std::optional<double> AucTally::result() {
  double sum = 0;
  int count = 0;
  for (std::vector<Tie>& ties : classes_) {
    pool(ties, ties.size());
    double own = 0;
    double others = 0;
    double area = 0;
    for (const Tie& tie : ties) {
      area += tie.own * (others + tie.others / 2);
      own += tie.own;
      others += tie.others;
    }
    if (own == 0 || others == 0) continue;
    sum += area / own / others;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace gprelm::detail
