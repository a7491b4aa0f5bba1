// The log loss of all the ranks' rows. Rank 0 searches for the mode, and the others answer it.
#pragma once

#include "data/survey.hpp"
#include "fit/team/team.hpp"
#include "posterior/log_loss.hpp"

namespace gprelm::team {

class TeamLogLoss final : public detail::LogLoss {
 public:
  /// `own` is the survey of this rank's rows, and `all_rows` counts those of weight above 0 in all.
  TeamLogLoss(Team& team, detail::Job& job, const detail::Network& network, Source& source,
              const detail::Survey& own, double all_rows, bool may_round);

  // On rank 0.
  Value at(const detail::HostMatrix& coefficients) override;
  detail::Gram curvature(const detail::HostMatrix& coefficients, double ridge) override;
  void dismiss() { broadcast(team_, {}); }

  /// On the others, until they are dismissed.
  void serve();

 private:
  struct Question;
  struct Answer;

  Answer ask(Question question);
  /// On rank 0 the answer is for all the ranks.
  Answer answer(const Question& question);

  Team& team_;
  detail::Job& job_;
  const detail::Network& network_;
  double fraction_;                           ///< This rank's, of all the rows.
  std::optional<detail::SourceLogLoss> own_;  ///< Unset on a rank without rows.
};

}  // namespace gprelm::team
