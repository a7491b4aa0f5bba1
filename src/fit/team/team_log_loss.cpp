#include "fit/team/team_log_loss.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "fit/team/wire.hpp"

namespace gprelm::team {

using namespace detail;

struct TeamLogLoss::Question {
  HostMatrix coefficients;
  double ridge = 0;  ///< Above 0 for the curvature.

  std::string carry(Wire wire) { return wire(coefficients, ridge).bytes(); }
};

struct TeamLogLoss::Answer {
  double loss = 0;
  HostMatrix matrix{};  ///< The gradient or the curvature. Empty for no rows.
  double rounding_ridge = 0;
  int bits = bit_choices.back();

  std::string carry(Wire wire) { return wire(loss, matrix, rounding_ridge, bits).bytes(); }

  void add(Backend& cpu, Answer other) {
    if (other.matrix.values.empty()) return;
    if (!matrix.values.empty()) cpu.add(1, Op::plain, matrix.view(), 1, other.matrix.view());
    *this = {loss + other.loss, std::move(other.matrix), rounding_ridge + other.rounding_ridge,
             std::min(bits, other.bits)};
  }
};

TeamLogLoss::TeamLogLoss(Team& team, Job& job, const Network& network, Source& source,
                         const Survey& own, double all_rows, bool may_round)
    : team_(team), job_(job), network_(network), fraction_(own.weights.count / all_rows) {
  if (own.weights.count > 0)
    own_.emplace(job, network, source,
                 SourceLogLoss::Setting{own.all_rows, own.weights, may_round, "fitting"});
}

TeamLogLoss::Answer TeamLogLoss::answer(const Question& question) {
  Answer total;
  if (own_ && question.ridge == 0) {
    Value value = own_->at(question.coefficients);
    total = {value.loss, std::move(value.gradient)};
  } else if (own_) {
    const Gram gram = own_->curvature(question.coefficients, fraction_ * question.ridge);
    total = {0, download(job_.backend(), gram.matrix), gram.rounded.ridge};
    if (gram.rounded.coarsest) total.bits = gram.rounded.coarsest->bits;
  }
  reduce(
      team_,
      [&](std::string_view bytes) {
        Answer other;
        other.carry(Wire(bytes));
        total.add(job_.cpu(), std::move(other));
      },
      [&] { return total.carry({}); });
  return total;
}

TeamLogLoss::Answer TeamLogLoss::ask(Question question) {
  broadcast(team_, question.carry({}));
  return answer(question);
}

LogLoss::Value TeamLogLoss::at(const HostMatrix& coefficients) {
  Answer total = ask({coefficients});
  return {total.loss, std::move(total.matrix)};
}

Gram TeamLogLoss::curvature(const HostMatrix& coefficients, double ridge) {
  const Answer total = ask({coefficients, ridge});
  Gram gram{clone(job_.backend(), borrow(job_.backend(), total.matrix.view()))};
  if (total.rounding_ridge == 0) return gram;
  Rounding rounding = bounded_rounding(network_.with_targets({}), 1);
  rounding.bits = total.bits;
  gram.rounded = {std::make_shared<Rounding>(std::move(rounding)), total.rounding_ridge, true};
  return gram;
}

void TeamLogLoss::serve() {
  for (std::string bytes; !(bytes = broadcast(team_, {})).empty();) {
    Question question;
    question.carry(Wire(bytes));
    answer(question);
  }
}

}  // namespace gprelm::team
