"""The papers' tables, with our figures before the published ones."""

from collections.abc import Callable, Sequence

from comparison.markdown import section
from reproduction.lab import Scores
from reproduction.summary import (
    average,
    average_name,
    figure,
    gap,
    measure_name,
    setting_text,
    task_name,
)
from reproduction.tables import Result

LEGEND = (
    "Published figures are in brackets. A setting is L, then sigma, then lambda^2 or the degree. "
    "A * marks a setting at which some fold needed jitter."
)
TIME_LEGEND = "Milliseconds for one fold, on one thread."


def by_set(
    results: Sequence[Result], cells: Callable[[Result], dict[str, str]]
) -> list[dict[str, str]]:
    """A line for each set, with each method's cells."""
    lines: dict[str, dict[str, str]] = {}
    for result in results:
        line = lines.setdefault(result.name, {"Set": result.name})
        line.update({f"{result.method} {name}": text for name, text in cells(result).items()})
    return list(lines.values())


def by_method(results: Sequence[Result]) -> dict[str, list[Result]]:
    methods = dict.fromkeys(result.method for result in results)
    return {name: [result for result in results if result.method == name] for name in methods}


def beside(ours: float, published: float | None) -> str:
    return figure(ours) + ("" if published is None else f" ({figure(published)})")


def score_table(title: str, results: Sequence[Result], pick: str, shown: Sequence[str]) -> str:
    def cells(result: Result) -> dict[str, str]:
        trial = result.trials[pick]
        scores = {part: beside(getattr(trial, part), result.published.get(part)) for part in shown}
        setting = setting_text(trial.setting) + (" *" if trial.jitter > 0 else "")
        return scores | ({"setting": setting} if trial.setting else {})

    return section(title, LEGEND, by_set(results, cells))


def time_table(title: str, results: Sequence[Result], test_pick: str) -> str:
    def seconds(result: Result) -> dict[str, float]:
        return {
            "train": result.trials["train"].train_seconds,
            "test": result.trials[test_pick].test_seconds,
        }

    lines = by_set(results, lambda r: {part: f"{1000 * s:.2f}" for part, s in seconds(r).items()})
    totals = {
        f"{method} {part}": f"{1000 * sum(seconds(result)[part] for result in its):.1f}"
        for method, its in by_method(results).items()
        for part in ("train", "test")
    }
    return section(title, TIME_LEGEND, [*lines, {"Set": "All"} | totals] if lines else [])


def wins(results: Sequence[Result], score: Callable[[Result], float]) -> dict[str, int]:
    """On how many sets each method has the best score, to three decimals. Ties count for each."""
    signed = [(r, round(score(r), 3) * (1 if r.classifies else -1)) for r in results]
    best = {r.name: max(value for other, value in signed if other.name == r.name) for r in results}
    return {
        method: sum(r.method == method and value == best[r.name] for r, value in signed)
        for method in by_method(results)
    }


def summary_2023(results: Sequence[Result], classifies: bool) -> str:
    published = all(result.published for result in results)
    our_wins = wins(results, lambda result: result.trials["train"].test)
    their_wins = wins(results, lambda result: result.published["test"]) if published else {}
    lines = []
    for method, its in by_method(results).items():
        ours = [result.trials["train"] for result in its]
        theirs = [Scores(**result.published) for result in its if published]
        test = average((s.test for s in theirs), classifies) if theirs else None
        lines.append(
            {
                "Method": method,
                "Test": beside(average((s.test for s in ours), classifies), test),
                "Gap": beside(gap(ours, classifies), gap(theirs, classifies) if theirs else None),
                "Best on": f"{our_wins[method]}" + (f" ({their_wins[method]})" if theirs else ""),
            }
        )
    legend = (
        f"The {average_name(classifies)} test {measure_name(classifies)}; the median gap by which "
        "it is worse than the training score; and the sets on which the method tests best."
    )
    return section(f"2023, {task_name(classifies)} in sum", legend, lines)


def report_2023(results: Sequence[Result]) -> str:
    scores, times = "", ""
    for classifies, number in ((True, 4), (False, 5)):
        chosen = [result for result in results if result.classifies == classifies]
        title = f"2023, Table {number}: {measure_name(classifies)}, picked by training score"
        scores += score_table(title, chosen, "train", ["train", "test"])
        scores += summary_2023(chosen, classifies)
        title = f"2023, Table {number + 2}: times for {task_name(classifies)}"
        times += time_table(title, chosen, "train")
    return scores + times


def summary_2017(results: Sequence[Result]) -> str:
    published = all(result.published for result in results)
    our_wins = wins(results, lambda result: result.trials["test"].test)
    their_wins = wins(results, lambda result: result.published["test"]) if published else {}

    def mean(its: Sequence[Result], pick: str, part: str) -> str:
        ours = average((getattr(result.trials[pick], part) for result in its), True)
        known = published and pick == part
        return beside(ours, average((r.published[part] for r in its), True) if known else None)

    lines = [
        {
            "Method": method,
            "Table 2: train": mean(its, "train", "train"),
            "Table 2: test": mean(its, "train", "test"),
            "Table 2: gap": figure(gap([result.trials["train"] for result in its], True)),
            "Table 3: train": mean(its, "test", "train"),
            "Table 3: test": mean(its, "test", "test"),
            "Table 3: gap": figure(gap([result.trials["test"] for result in its], True)),
            "Best on": f"{our_wins[method]}" + (f" ({their_wins[method]})" if published else ""),
        }
        for method, its in by_method(results).items()
    ]
    legend = (
        "Mean accuracy at each table's settings, the median gap between training and test "
        "accuracy, and the sets on which the method is best in Table 3."
    )
    return section("2017 in sum", legend, lines)


def report_2017(results: Sequence[Result]) -> str:
    return (
        score_table("2017, Table 2: best training accuracy", results, "train", ["train"])
        + score_table("2017, Table 3: best test accuracy", results, "test", ["test"])
        + summary_2017(results)
        + time_table(
            "2017, Table 4: training times of Table 2, test times of Table 3", results, "test"
        )
    )
