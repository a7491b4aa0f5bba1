"""The methods on equal terms: each picks its setting by cross-validation on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from comparison.data import DataSet
from comparison.markdown import section
from reproduction.lab import Grid, Lab, Scores, powers, run_all, unit_of
from reproduction.studies import (
    CORRELATION,
    MULTILAYER,
    POLYNOMIAL,
    RBF,
    RIDGE_ELM,
    SIGMA_2017,
    Method,
)
from reproduction.summary import average, average_name, figure, gap, measure_name, task_name

MOST_ROWS = 1000
OUTER_REPEATS = 2
INNER_FOLDS = 3

# The papers' grids, thinned. The polynomial kernel's values are large, and so must sigma be.
SIGMA = powers(range(-25, 1, 5))
LINEAR: Grid = {"hidden": [20, 100], "sigma": SIGMA}
KERNELS = [
    Method("correlation", CORRELATION, LINEAR),
    Method("rbf", RBF, {**LINEAR, "lambda2": powers(range(-9, 11, 3))}),
    Method("polynomial", POLYNOMIAL, {**LINEAR, "sigma": SIGMA_2017, "degree": [5, 10]}),
]
METHODS = [
    *(
        Method(kernel.name + suffix, (*kernel.options, f"--normalize={state}"), kernel.grid)
        for kernel in KERNELS
        for state, suffix in (("on", " with Eq. 44"), ("off", " without"))
    ),
    Method("elm", RIDGE_ELM, LINEAR),
    Method("multilayer", MULTILAYER, {"sigma": SIGMA}),
]
BASE = METHODS[0].name  # The 2023 paper's cGPRELM.


@dataclass(frozen=True)
class Result:
    name: str
    classifies: bool
    scores: dict[str, Scores]  # Each method's means over the outer folds.


def run(lab: Lab, only: Sequence[str]) -> list[Result]:
    def evaluate(whole: DataSet) -> Result:
        data = whole.sample(MOST_ROWS) if len(whole.y) > MOST_ROWS else whole
        folds: dict[str, list[Scores]] = {method.name: [] for method in METHODS}
        for seed, halves in enumerate(data.halves(OUTER_REPEATS)):
            train, test = (lab.table(half, unit_of(whole)) for half in halves)
            for method in METHODS:
                options = (*method.options, f"--seed={seed}")
                best = train.best(train.cv(options, method.grid, INNER_FOLDS, 1), "test")
                folds[method.name].append(train.fit_and_score(options, best.setting, test))
        means = {
            name: Scores(fmean(s.train for s in its), fmean(s.test for s in its))
            for name, its in folds.items()
        }
        return Result(data.name, data.classifies, means)

    sets = [lab.read(name) for name in lab.tasks if not only or name in only]
    return run_all("Inner cross-validation", evaluate, sets)


def summary_line(results: Sequence[Result], method: str, classifies: bool) -> dict[str, str]:
    scores = [result.scores[method] for result in results]
    sign = 1 if classifies else -1
    leads = [sign * (result.scores[method].test - result.scores[BASE].test) for result in results]
    record = f"{sum(lead > 0 for lead in leads)} : {sum(lead < 0 for lead in leads)}"
    return {
        "Method": method,
        "Test": f"{average((s.test for s in scores), classifies):.4f}",
        "Gap": f"{gap(scores, classifies):.4f}",
        "Better : worse": "" if method == BASE else record,
    }


def report(results: Sequence[Result]) -> str:
    text = ""
    for classifies in (True, False):
        chosen = [result for result in results if result.classifies == classifies]
        if not chosen:
            continue
        title = f"Settings picked by inner cross-validation: {task_name(classifies)}"
        legend = (
            f"Test {measure_name(classifies)}, by {OUTER_REPEATS} times 2-fold cross-validation on "
            f"at most {MOST_ROWS} rows. In each fold, {INNER_FOLDS}-fold cross-validation on the "
            "training rows picks the setting."
        )
        lines = [
            {"Set": result.name} | {name: figure(s.test) for name, s in result.scores.items()}
            for result in chosen
        ]
        text += section(title, legend, lines)
        legend = (
            f"The {average_name(classifies)} test score; the median gap by which it is worse than "
            f"the training score; and the sets on which the method is better and worse than {BASE}."
        )
        lines = [summary_line(chosen, method.name, classifies) for method in METHODS]
        text += section(f"{title}, in sum", legend, lines)
    return text
