"""Cross-validates a paper's methods on its sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from reproduction.lab import Lab, Setting, Table, Trial, point, run_all
from reproduction.studies import Method, Study, published_path, read_published

REPEATS = 10


@dataclass(frozen=True)
class Result:
    """One method on one set."""

    name: str
    classifies: bool
    method: str
    trials: dict[str, Trial]  # At the setting picked by the "train" score, or by the "test" score.
    published: dict[str, float]  # The paper's "train" and "test" scores, if they are at hand.


def run(lab: Lab, study: Study, only: Sequence[str], search: bool) -> list[Result]:
    at_hand = not search or published_path(lab.folder, study).exists()
    published = read_published(lab.folder, study) if at_hand else {}
    names = [name for name, _, _ in published] or [
        name for name, task in lab.tasks.items() if study.regression or task == "classification"
    ]

    def table_of(name: str) -> Table:
        data = lab.read(name)
        return lab.table(data.sample(study.sampled[name]) if name in study.sampled else data)

    def evaluate(job: tuple[Table, Method]) -> Result:
        table, method = job
        name = table.data.name
        searched = table.cv(method.options, method.grid, study.folds, REPEATS) if search else []

        def trial(by: str) -> Trial:
            settings: list[Setting] = (
                [table.best(searched, by).setting]
                if search
                else published[name, method.name, by].settings
            )
            # Each alone, so that its times are those of a whole fit.
            alone = (table.cv(method.options, point(s), study.folds, REPEATS)[0] for s in settings)
            return table.best(alone, by)

        scores = {key[2]: p.score for key, p in published.items() if key[:2] == (name, method.name)}
        trials = {by: trial(by) for by in study.picks}
        return Result(name, table.data.classifies, method.name, trials, scores)

    sets = [table_of(name) for name in dict.fromkeys(names) if not only or name in only]
    jobs = [(table, method) for table in sets for method in study.methods]
    return run_all(f"The {study.year} tables", evaluate, jobs)
